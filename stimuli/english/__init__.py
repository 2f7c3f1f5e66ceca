"""English word forms: the lexicon, and the rules that work from it."""
