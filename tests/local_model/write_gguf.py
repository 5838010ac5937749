"""Write a SmolLM2 folder (config.json, tokenizer.json, model.safetensors) as a Q8_0 GGUF file for llama.cpp.

    python write_gguf.py MODEL_FOLDER OUTPUT.gguf

Needs the packages `gguf` and `safetensors`, and no PyTorch.
"""

import argparse
import json
from pathlib import Path

import gguf
import numpy as np
import safetensors


def describe_model(writer, config):
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def describe_tokenizer(writer, config, tokenizer):
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def as_float32(name, tensor):
    if tensor["dtype"] != "BF16":
        raise SystemExit(f"{name} is {tensor['dtype']}, and this script reads only BF16 weights.")
    # A bfloat16 is the upper half of a float32.
    upper_halves = np.frombuffer(tensor["data"], dtype="<u2").astype(np.uint32)
    return (upper_halves << 16).view(np.float32).reshape(tensor["shape"])


def interleave_rotary_pairs(weights, heads):
    """The checkpoint rotates row i of a head with row i + half; llama.cpp rotates neighbouring rows."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_weights(writer, config, checkpoint):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in safetensors.deserialize(checkpoint.read_bytes()):
        weights = as_float32(name, tensor)
        if heads := rotated.get(name.split(".")[-2]):
            weights = interleave_rotary_pairs(weights, heads)
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)


def main():
    parser = argparse.ArgumentParser(description="Write a SmolLM2 folder as a Q8_0 GGUF file.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    config = json.loads((arguments.folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(arguments.output, "llama")
    describe_model(writer, config)
    describe_tokenizer(writer, config, json.loads((arguments.folder / "tokenizer.json").read_bytes()))
    add_weights(writer, config, arguments.folder / "model.safetensors")
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main()
