"""The stages' logic, as plain functions over Arrow tables that know nothing of Prefect or Scrapy."""
