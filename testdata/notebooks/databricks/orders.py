# Databricks notebook source
# MAGIC %md
# MAGIC # Daily orders
# MAGIC
# MAGIC Loads the café’s orders (注文).

# COMMAND ----------

# MAGIC %run ./setup $env="prod"

# COMMAND ----------

# DBTITLE 1,Read, then clean
orders = spark.read.json("/mnt/raw/orders")

orders = orders.dropDuplicates(["id"])

# COMMAND ----------

# MAGIC %sql
# MAGIC MERGE INTO sales.orders t
# MAGIC USING staged s ON t.id = s.id
# MAGIC WHEN NOT MATCHED THEN INSERT *

# COMMAND ----------

