"""The three ways in which Office files hold a formula, as TeX: MTEF, OMML and EQ fields."""
