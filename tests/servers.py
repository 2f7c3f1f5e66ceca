"""Real servers on loopback, with SmolLM2 as a GGUF file in float32."""

import contextlib
import json
import os
import subprocess
import tempfile
from pathlib import Path
from urllib.request import urlopen

import pytest
import transformers
from safetensors.torch import load_file

from tests.cluster import free_port, wait_for

BASE, CHAT = "HuggingFaceTB/SmolLM2-135M", "HuggingFaceTB/SmolLM2-135M-Instruct"
START = "<|endoftext|>"
_PREFIX = os.environ.get("PROBE_TEST_SERVERS") and Path(os.environ["PROBE_TEST_SERVERS"]).resolve()


def program(name):
    if not (_PREFIX and (_PREFIX / "bin" / name).exists()):
        pytest.skip("PROBE_TEST_SERVERS does not name a conda environment with llama-cpp-python")
    return _PREFIX / "bin" / name


def write_gguf(name, path, rope_freqs=None):
    gguf = pytest.importorskip("gguf")
    config = transformers.AutoConfig.from_pretrained(name)
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    _add_tokenizer(writer, transformers.AutoTokenizer.from_pretrained(name), gguf.TokenType)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for key, weight in load_file(transformers.utils.cached_file(name, "model.safetensors")).items():
        if "q_proj" in key or "k_proj" in key:  # llama.cpp rotates neighbours, not halves
            halves = weight.reshape(-1, 2, config.head_dim // 2, config.hidden_size)
            weight = halves.transpose(1, 2).reshape(weight.shape)
        writer.add_tensor(names.get_name(key, try_suffixes=[".weight"]), weight.float().numpy())
    if rope_freqs is not None:
        writer.add_tensor("rope_freqs.weight", rope_freqs)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def _add_tokenizer(writer, tokenizer, kinds):
    ids, special = range(len(tokenizer)), tokenizer.added_tokens_decoder
    merges = json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokenizer.convert_ids_to_tokens(ids))
    writer.add_token_types([kinds.CONTROL if one in special else kinds.NORMAL for one in ids])
    writer.add_token_merges([" ".join(pair) for pair in merges])
    writer.add_bos_token_id(tokenizer.bos_token_id)
    writer.add_eos_token_id(tokenizer.eos_token_id)
    writer.add_add_bos_token(False)
    if tokenizer.chat_template:
        writer.add_chat_template(tokenizer.chat_template)


@contextlib.contextmanager
def _serving(name, health, *words):
    with contextlib.ExitStack() as stack:
        folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        model, log = write_gguf(name, folder / "model.gguf"), folder / "log"
        words = [*words, "--model", model, "--host", "127.0.0.1", "--port", port]
        output = stack.enter_context(log.open("w"))
        server = stack.enter_context(
            subprocess.Popen(map(str, words), stdout=output, stderr=output)
        )
        stack.callback(server.kill)

        def is_ready():
            assert server.poll() is None, log.read_text(errors="replace")[-2000:]
            with contextlib.suppress(OSError), urlopen(f"http://127.0.0.1:{port}{health}"):
                return True
            return False

        wait_for(is_ready)
        yield f"http://127.0.0.1:{port}/v1"


def llama_server(name):
    """llama.cpp's own, which has no `echo`."""
    words = [program("llama-server"), "--alias", name, "--ctx-size", 512, "--jinja"]
    return _serving(name, "/health", *words, "--threads", 1)


def echo_server(name):
    """llama-cpp-python's."""
    words = [program("python"), "-I", "-m", "llama_cpp.server", "--model_alias", name]
    words += ["--n_ctx", 256, "--n_threads", 1, "--n_threads_batch", 1]
    return _serving(name, "/v1/models", *words)
