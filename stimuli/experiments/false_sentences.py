"""A false sentence for each true one: A hammer is a bird."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd

from stimuli.design import Design
from stimuli.english.plurals import singular
from stimuli.english.words import key_of, without_article, without_gloss
from stimuli.errors import InputError, source_of
from stimuli.experiments.lists import LIST
from stimuli.norms import ITEM
from stimuli.norms.trials import IS_TRUE
from stimuli.nouns import Noun
from stimuli.tables import with_columns
from stimuli.templates import Templates, fill_cloze

OWN_CATEGORY = "own_category"

# What speaks against an item for a sentence. Each outweighs those before it, and an item's reuse.
_IN_THE_LIST, _NOT_SHOWN, _OVERLAPS = 1e4, 1e5, 1e6


class _Costs(NamedTuple):
    """Of each item of the norms, in each category and in each list."""

    in_category: np.ndarray
    in_list: np.ndarray

    def of(self, items: np.ndarray | slice | int, slots: np.ndarray) -> np.ndarray:
        return self.in_category[items, slots[..., 0]] + self.in_list[items, slots[..., 1]]


def with_false_sentences(
    true: pd.DataFrame, norms: pd.DataFrame, templates: Templates, design: Design
) -> pd.DataFrame:
    """Each category, in each list, gets as many false sentences as true. `norms` are the whole."""
    nouns = [noun for noun, _ in templates.lexicon.items(norms)]
    homes, names = pd.factorize(norms["category"])
    category_nouns = [templates.lexicon.category(name).noun for name in names]
    words = _words([*nouns, *category_nouns], templates.lexicon.is_english)
    items, slots = _matched(true.drop_duplicates(ITEM.keys), norms, homes, words, design.seed)
    frames = templates.need("sentences")
    used = frames[:1] if design.quick else frames
    clozes = [
        fill_cloze(frame, design.separator, item=nouns[item], category=category_nouns[category])
        for item, category in zip(items, slots[:, 0], strict=True)
        for frame in used
    ]
    items, slots = items.repeat(len(used)), slots.repeat(len(used), axis=0)
    new = pd.DataFrame(clozes).assign(frame=np.resize(used, len(items)), **{LIST: slots[:, 1]})
    new = new.drop(columns=["frame"] * (len(frames) == 1) + [LIST] * (LIST not in true))
    false = norms.iloc[items].assign(category=names[slots[:, 0]], rating=np.nan, typicality=np.nan)
    both = pd.concat([true, with_columns(false, new.to_dict("list"))], ignore_index=True)
    own = [*true["category"], *names[homes[items]]]
    return with_columns(both, {IS_TRUE: [1] * len(true) + [0] * len(false), OWN_CATEGORY: own})


def _matched(
    true: pd.DataFrame, norms: pd.DataFrame, homes: np.ndarray, words: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Places in the norms, and for each a slot: the numbers of a category and of a list."""
    words, category_words = words[: len(norms)], words[len(norms) :]
    shown = norms.index.get_indexer(true.index)
    lists = true[LIST].to_numpy() if LIST in true else np.zeros(len(true), int)
    slots = np.column_stack([homes[shown], lists])
    costs = _Costs(_category_costs(words, category_words, homes), _list_costs(words, shown, lists))
    swapped = _swapped(shown, slots, costs, np.random.default_rng(seed))
    items = _replaced(swapped, slots, costs, words)
    _report_shortfall(norms, len(true), int((items >= 0).sum()))
    return items[items >= 0], slots[items >= 0]


def _words(nouns: list[Noun], is_english: bool) -> np.ndarray:
    """A number for each noun, which it shares with itself in another case, gloss or number."""
    singulars = {
        key_of(noun.form("plural")): key_of(noun.form("name"))
        for noun in nouns
        if noun.fields.get("plural") and noun.noun_type == "count"
    }

    def word(noun: Noun) -> str:
        name = without_gloss(noun.form("name"))[0].lower()
        key = key_of(singular(without_article(name)[1]) if is_english else name)
        return singulars.get(key, key) or name

    return pd.factorize(np.array(list(map(word, nouns)), object))[0]


def _category_costs(words: np.ndarray, categories: np.ndarray, homes: np.ndarray) -> np.ndarray:
    """Infinite for a member. If two categories share an item, as birds and pets do, more may."""
    has = np.zeros((max(words.max(), categories.max()) + 1, len(categories)), bool)
    has[words, homes] = has[categories, np.arange(len(categories))] = True
    has = has @ (categories[:, None] == categories).astype(np.float32) > 0  # one under two glosses
    overlaps = has.T.astype(np.float32) @ has > 0
    return np.where(has[words], np.inf, overlaps[homes] * _OVERLAPS)


def _list_costs(words: np.ndarray, shown: np.ndarray, lists: np.ndarray) -> np.ndarray:
    """Nobody should meet a word twice, and the false sentences should have the true ones' words."""
    is_in = np.zeros((words.max() + 1, lists.max() + 1), bool)
    is_in[words[shown], lists] = len(set(lists)) > 1
    is_shown = np.isin(np.arange(len(words)), shown)
    return is_in[words] * _IN_THE_LIST + ~is_shown[:, None] * _NOT_SHOWN


def _swapped(
    shown: np.ndarray, slots: np.ndarray, costs: _Costs, rng: np.random.Generator
) -> np.ndarray:
    """Each item once, in a random order that is mended by swaps."""
    items = rng.permutation(shown)
    for place, slot in enumerate(slots):
        if costs.of(items[place], slot):
            fitting = np.flatnonzero(costs.of(items, slot) + costs.of(items[place], slots) == 0)
            if len(fitting):
                other = rng.choice(fitting)
                items[[place, other]] = items[[other, place]]
    return items


def _replaced(items: np.ndarray, slots: np.ndarray, costs: _Costs, words: np.ndarray) -> np.ndarray:
    """An item that still does not fit gives way to the best that does, or to -1 if none does."""
    pairs = pd.DataFrame({"word": words[items], "category": slots[:, 0]})
    fits = (costs.of(items, slots) == 0) & ~pairs.duplicated().to_numpy()
    items = np.where(fits, items, -1)
    uses = np.bincount(items[fits], minlength=len(words))
    is_taken = np.zeros((words.max() + 1, costs.in_category.shape[1]), bool)
    is_taken[words[items[fits]], slots[fits, 0]] = True
    for place in np.flatnonzero(~fits):
        taken = is_taken[:, slots[place, 0]]
        cost = np.where(taken[words], np.inf, costs.of(slice(None), slots[place]) + uses)
        if cost[best := cost.argmin()] < np.inf:
            items[place], taken[words[best]] = best, True
            uses[best] += 1
    return items


def _report_shortfall(norms: pd.DataFrame, n_true: int, n_false: int) -> None:
    if not n_false:
        raise InputError(
            f"{source_of(norms)}: false sentences need items of another category. Add some."
        )
    if n_false < n_true:
        warnings.warn(
            f"{n_true - n_false:,} items have no false sentence to match, since the other "
            "categories have too few items.",
            stacklevel=2,
        )
