"""One module a task. They are named and not imported, so that --help need not load pandas."""

from probing.registry import plugins

# Where each is, and what --help says of it. The report keeps this order.
_BUILT_IN = {
    "tsv": ("probing.tasks.tsv:Verification", "sentence verification"),
    "cbi": ("probing.tasks.cbi:Induction", "category-based induction"),
    "bridge": ("probing.tasks.bridge:Bridge", "a classifier's tau"),
    "twoway": ("probing.tasks.twoway:TwoWay", "both directions"),
    "rate": ("probing.tasks.rate:Rating", "ask a chat model for a rating"),
    "similarity": ("probing.tasks.similarity:Similarity", "the cosine of two vectors"),
    "estimate": ("probing.tasks.estimate:Estimate", "the best estimate, the closest to people"),
    "coverage": ("probing.tasks.coverage:Coverage", "arguments, by the model's similarities"),
    "arguments": ("probing.tasks.arguments:Reasoning", "arguments, by the model's reasoning"),
    "rate-arguments": ("probing.tasks.rate_arguments:RatedArguments", "arguments, by a rating"),
}


def known_tasks() -> dict[str, tuple[str, str]]:
    added = plugins("probing.tasks").items()
    return _BUILT_IN | {
        name: (home, f"from {home}") for name, home in added if name not in _BUILT_IN
    }
