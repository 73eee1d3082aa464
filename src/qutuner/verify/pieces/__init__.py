"""The link of a certificate in which parts of a circuit give way to substitutes, and the check of each."""
