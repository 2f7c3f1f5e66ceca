"""Every masked and causal architecture that transformers can build tiny, against a plain pass.

Prints a line for each and the counts, and fails if any score is wrong.
"""

import collections
import contextlib
import random
import sys
import warnings

import click
import tokenizers
import torch
import transformers
from transformers.models.auto import modeling_auto

from probing import load_scorer
from stimuli import Cloze, InputError

KINDS = {
    "masked": (modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES, transformers.AutoModelForMaskedLM),
    "causal": (modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES, transformers.AutoModelForCausalLM),
}
SPECIAL = {"bos": "<s>", "pad": "<pad>", "eos": "</s>", "unk": "<unk>", "mask": "<mask>"}
WORDS = [f"w{number}" for number in range(300)]
MOST_PARAMETERS, TOLERANCE = 30_000_000, 2e-3
# Each size, under the names that configs give it.
SIZES = {
    64: "hidden_size d_model n_embd dim emb_dim embedding_size embed_dim word_embed_proj_dim "
    "attention_hidden_size lru_width embedding_dim input_embedding_size output_embedding_size",
    96: "intermediate_size ffn_dim d_inner n_inner hidden_dim d_ff dff ffn_hidden_size "
    "moe_intermediate_size shared_expert_intermediate_size shared_intermediate_size "
    "decoder_ffn_dim encoder_ffn_dim dense_intermediate_size expert_ffn_hidden_size",
    16: "head_dim d_head kv_lora_rank q_lora_rank v_head_dim qk_nope_head_dim qk_rope_head_dim "
    "linear_key_head_dim linear_value_head_dim mamba_d_state state_size mamba_d_head "
    "hidden_size_per_layer_input global_head_dim linear_head_dim index_head_dim",
    8: "rotary_dim num_experts num_local_experts n_routed_experts moe_num_experts mamba_n_heads "
    "mamba_chunk_size chunk_size",
    4: "num_hidden_layers n_layer n_layers num_layers decoder_layers encoder_layers "
    "num_attention_heads n_head n_heads num_heads decoder_attention_heads encoder_attention_heads "
    "num_key_value_heads linear_num_key_heads linear_num_value_heads linear_num_heads",
    2: "num_experts_per_tok moe_k moe_topk",
    1: "n_group topk_group first_k_dense_replace",
}
ODD_SIZES = {
    "dots1": {"n_shared_experts": 1},
    "falcon_h1": {"mamba_d_ssm": 128},
    "funnel": {"block_sizes": [1, 1], "block_repeats": [1, 1]},
    "gemma3n_text": {"num_kv_shared_layers": 0},
    "gpt_neo": {"attention_types": [[["global", "local"], 2]]},
    "lfm2_moe": {"layer_types": ["conv", "full_attention"] * 2},
    "longcat_flash": {"qk_head_dim": 32},
    "luke": {"entity_vocab_size": 8},
    "mamba2": {"num_heads": 8},
    "mimo_v2_flash": {"num_key_value_heads": 2},
    "xmod": {"default_language": "en_XX"},
    "zamba2": {"mamba_headdim": 16},
    "zaya": {"num_experts_per_tok": 1},
}


def make_tokenizer(kind: str) -> transformers.PreTrainedTokenizerFast:
    vocabulary = {word: place for place, word in enumerate([*SPECIAL.values(), *WORDS])}
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "<unk>"))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    if kind == "masked":
        ends = [("<s>", 0), ("</s>", 2)]
        backend.post_processor = tokenizers.processors.TemplateProcessing("<s> $A </s>", None, ends)
    names = {f"{role}_token": token for role, token in SPECIAL.items()}
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **names)


def shrunk(settings: dict, sizes: dict[str, int]) -> dict:
    """Lists with an entry for each layer are cut to fit."""
    depth = next((settings[key] for key in ("num_hidden_layers", "n_layer") if key in settings), 0)
    small = {}
    for key, value in settings.items():
        if isinstance(value, dict) and key.endswith("config"):
            value = shrunk(value, sizes)
        elif key == "per_layer_config":
            value = None
        elif key in sizes and (type(value) is int or value is None):
            value = sizes[key]
        elif isinstance(value, list) and len(value) == depth:
            value = (value[:3] + value[-1:] * 4)[:4]
        small[key] = value
    return small


def tiny_models(family: str, kind: str):
    """Attempts, with more and more of the config left as it is."""
    sizes = {name: size for size, names in SIZES.items() for name in names.split()}
    sizes |= {"vocab_size": 305, "vocab_size_per_layer_input": 305, "initializer_range": 0.2}
    sizes |= {"pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2}
    usual = transformers.AutoConfig.for_model(family)
    for kept in ((), ("head_dim", "num_key_value_heads"), ("head_dim", "num_heads", "state_size")):
        with contextlib.suppress(Exception):
            settings = shrunk(usual.to_dict(), {k: v for k, v in sizes.items() if k not in kept})
            settings |= {"initializer_range": 0.2} if "initializer_range" in settings else {}
            settings |= {
                key: kind == "causal" for key in ("is_decoder", "causal") if key in settings
            }
            config = type(usual).from_dict(settings | ODD_SIZES.get(family, {}))
            with torch.device("meta"):
                size = KINDS[kind][1].from_config(config).num_parameters()
            if size < MOST_PARAMETERS:
                torch.manual_seed(0)
                yield KINDS[kind][1].from_config(config, dtype=torch.float32).eval()


def make_clozes() -> list[Cloze]:
    """Texts that share openings, and that have long contexts which are never read."""
    chance = random.Random(0)
    stems = [chance.choices(WORDS, k=40) for _ in range(3)]
    return [
        Cloze(" ".join(stem[:length]), " ".join(chance.choices(WORDS, k=chance.randint(1, 3))))
        for stem in stems
        for length in (0, 3, 3, 9, 20, 40)
    ]


@torch.no_grad()
def plain_score(model, tokenizer, cloze: Cloze, kind: str) -> float:
    context, target = (tokenizer.convert_tokens_to_ids(part.split()) for part in cloze[:2])
    ids, total = [0, *context, *target], 0.0
    for place in range(1 + len(context), len(ids)):
        if kind == "masked":
            fed, read = [*ids[:place], tokenizer.mask_token_id, *ids[place + 1 :], 2], place
        else:
            fed, read = ids[:place], place - 1
        options = {"use_cache": False} if kind == "causal" else {}
        logits = model(input_ids=torch.tensor([fed]), **options)[0]
        total += logits[0, read].log_softmax(-1)[ids[place]].item()
    return total


def verdict(family: str, kind: str) -> tuple[str, str]:
    tokenizer, clozes = make_tokenizer(kind), make_clozes()
    with contextlib.suppress(Exception):
        for model in tiny_models(family, kind):
            with contextlib.suppress(Exception):
                expected = torch.tensor([plain_score(model, tokenizer, c, kind) for c in clozes])
                if expected.isfinite().all():
                    return compared(model, tokenizer, clozes, expected)
    return "not built", ""


def compared(model, tokenizer, clozes: list[Cloze], expected: torch.Tensor) -> tuple[str, str]:
    try:
        scorer = load_scorer(model, tokenizer=tokenizer)
        found = scorer.score(clozes, "original")["logprob"]
    except Exception as error:
        return "refused" if isinstance(error, InputError) else "crashed", str(error)[:120]
    worst, tolerance = (found - expected.numpy()).abs().max(), TOLERANCE
    if worst > tolerance:  # a few tiny models round that badly in a plain pass too
        exact = [plain_score(model.double(), tokenizer, c, scorer.facts.kind) for c in clozes]
        tolerance = 5 * (expected - torch.tensor(exact)).abs().max()
    return (
        "right" if worst <= tolerance else "wrong",
        f"{worst:.0e} {scorer.engine.tuner.shortcuts}",
    )


@click.command(help=__doc__)
@click.argument("families", nargs=-1)
def main(families: list[str]) -> None:
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    counts = collections.Counter()
    for kind, (names, _) in KINDS.items():
        for family in (name for name in names if name in (families or names)):
            outcome, detail = verdict(family, kind)
            counts[outcome] += 1
            click.echo(f"{outcome}: {kind} {family} {detail}")
    click.echo(dict(counts))
    sys.exit(bool(counts["wrong"] or counts["crashed"]))


if __name__ == "__main__":
    main()
