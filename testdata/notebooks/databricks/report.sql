-- Databricks notebook source
SELECT count(*) FROM sales.orders

-- COMMAND ----------

-- MAGIC %skip
-- MAGIC %sh
-- MAGIC rm -r /tmp/report
