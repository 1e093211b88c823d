"""The product's own texts, from its translation catalogues, and reports in other languages than the code's."""
