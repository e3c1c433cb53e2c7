# ---
# jupyter:
#   kernelspec:
#     language: python
# ---

import pandas as pd

# %% Intro [markdown]
# # Café churn
#
# By month.

# %% tags=["parameters"]
months = 12
template = """
# %%
"""

# %%
# %%time
fit(months)

# %% language="R" magic_args="-i df"
# summary(df)
