// Databricks notebook source exported at Thu, 21 Jul 2016 17:30:32 UTC
// DBTITLE 0,Helpers
val trim = udf((s: String) => s.trim)
// COMMAND ----------

// MAGIC 
// MAGIC %fs ls /mnt/raw

// COMMAND ----------

// MAGIC %py print("ready")
