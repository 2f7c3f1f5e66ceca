"""Tiny random models with real tokenizers, and the plainest possible way to score with them."""

import copy
import functools

import peft
import torch
import transformers

SIZES = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "intermediate_size": 48,
    "max_position_embeddings": 256,
    "initializer_range": 0.3,  # large enough that a wrong position or mask moves the scores
}
GROUPED = {"num_key_value_heads": 2, "head_dim": 8}
MASKED = {
    "albert": {"embedding_size": 16},
    "bert": {},
    "deberta-v2": {},
    "distilbert": {"hidden_dim": 48},
    "electra": {"embedding_size": 16},
    "mobilebert": {"embedding_size": 16, "intra_bottleneck_size": 16},
    "modernbert": {"local_attention": 4, "cls_token_id": 1, "sep_token_id": 2},
    "mpnet": {},
    "roberta": {},
    "xlm-roberta": {},
}
CAUSAL = {
    "bloom": {},
    "cohere": GROUPED,
    "gemma2": GROUPED | {"sliding_window": 12, "final_logit_softcapping": 3.0},
    "gemma3_text": GROUPED | {"sliding_window": 12},
    "gpt2": {},
    "gpt_neo": {"attention_types": [[["global", "local"], 1]], "window_size": 12},
    "gpt_neox": {},
    "llama": GROUPED,
    "mamba": {"state_size": 4},
    "mistral": GROUPED | {"sliding_window": 12},
    "mpt": {},
    "olmo2": GROUPED,
    "openai-gpt": {},
    "opt": {"ffn_dim": 48, "word_embed_proj_dim": 16, "init_std": 0.3},
    "phi3": {},
    "qwen2": GROUPED,
    "qwen3": GROUPED,
    "smollm3": GROUPED,
}


@functools.cache
def tokenizer_of(name):
    return transformers.AutoTokenizer.from_pretrained(name)


def tiny(family, tokenizer=None, seed=0, **changes):
    usual = "distilroberta-base" if family.endswith(("roberta", "mpnet")) else "bert-base-uncased"
    tokenizer = tokenizer or tokenizer_of(usual if family in MASKED else "distilgpt2")
    ids = {
        f"{role}_token_id": getattr(tokenizer, f"{role}_token_id") for role in ("pad", "bos", "eos")
    }
    settings = SIZES | ids | (MASKED | CAUSAL)[family] | {"vocab_size": len(tokenizer)} | changes
    auto = (
        transformers.AutoModelForMaskedLM if family in MASKED else transformers.AutoModelForCausalLM
    )
    torch.manual_seed(seed)
    model = auto.from_config(transformers.AutoConfig.for_model(family, **settings)).eval()
    for name, weight in model.named_parameters():
        if name.endswith("bias"):  # they start at zero, which would hide a dropped one
            torch.nn.init.normal_(weight, std=0.2)
    return model, copy.copy(tokenizer)


def save_tiny(family, folder, **changes):
    for part in tiny(family, **changes):
        part.save_pretrained(folder)
    return str(folder)


@torch.no_grad()
def plain_score(model, tokenizer, cloze, pll=None):
    """One unbatched pass a token. It finds the target by counting, so words must be ordinary."""

    def ids_of(text):
        return tokenizer(text, add_special_tokens=False)["input_ids"]

    text = f"{cloze.context} {cloze.target}".strip()
    start, stop = 1 + len(ids_of(cloze.context)), 1 + len(ids_of(text))
    if pll is None:
        ids = [tokenizer.bos_token_id, *ids_of(text)]
        logprobs = model(torch.tensor([ids])).logits[0].log_softmax(-1)
        return sum(logprobs[place - 1, ids[place]].item() for place in range(start, stop))
    encoding = tokenizer(text + cloze.suffix)
    ids, total = encoding["input_ids"], 0.0
    for place in range(start, stop):
        masked = list(ids)
        for later in range(place, stop):
            same_word = (
                pll == "word-l2r" and encoding.word_ids()[later] == encoding.word_ids()[place]
            )
            if later == place or same_word or pll == "target-l2r":
                masked[later] = tokenizer.mask_token_id
        total += model(torch.tensor([masked])).logits[0, place].log_softmax(-1)[ids[place]].item()
    return total


def adapted(base, seed=0, **options):
    torch.manual_seed(seed)
    options = {"target_modules": ["q_proj", "down_proj"], "init_lora_weights": False} | options
    return peft.get_peft_model(
        transformers.AutoModelForCausalLM.from_pretrained(base), peft.LoraConfig(**options)
    )
