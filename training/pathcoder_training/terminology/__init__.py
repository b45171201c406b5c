"""The ICD-O-3 codes and their terms, from the tables in a data folder."""
