"""The project lexicon: each form's analyses with counts, and suggestions derived from them."""
