# Fabric notebook source

# METADATA ********************

# META {"kernel_info": {"name": "synapse_pyspark"}}

# MARKDOWN ********************

# # Stock in Malmö
# 
# ![shelf](attachment:shelf.png)

# ATTACHMENTS ********************

# ATTA {"shelf.png": {"image/png": "iVBO"}}

# PARAMETERS CELL ********************

store = 7

# CELL ********************

# MAGIC %%sql
# MAGIC SELECT *
# MAGIC FROM stock

# METADATA ********************

# META {
# META   "language": "sparksql",
# META   "frozen": true
# META }
