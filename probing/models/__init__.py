"""Models, and what can be asked of them. Nothing is imported here, so that --help is instant."""

# Each is asked in turn whether a name is one of its own, after those that other packages add.
KINDS = {
    "served": "probing.models.served.model:open_served",
    "frequency": "probing.models.frequency:open_frequency",
    "gguf": "probing.models.transformer.model:open_gguf",
    "word vectors": "probing.models.word_vectors:open_word_vectors",
    "ngram": "probing.models.ngram:open_ngram",
    "transformer": "probing.models.transformer.model:open_transformer",
}
ENGINES = {
    "fast": "probing.models.transformer.fast.engine:FastEngine",
    "minicons": "probing.models.transformer.minicons:MiniconsEngine",
}
DTYPES = ("float32", "bfloat16", "float16")
PLL_RULES = ("original", "word-l2r", "target-l2r")
