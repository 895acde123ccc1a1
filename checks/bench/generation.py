#!/usr/bin/env python3
"""Races generate-fast against the transformers library, and prints a table for docs/performance.md.

    checks/bench/generation.py SCRATCH_FOLDER

It needs a card of compute capability 9.0, nvcc, PyTorch and transformers, and no cudalab. The weights are seeded, and
have the shape of SmolLM2-135M. It fails if a token is wrong or a target is missed.
"""
import copy
import ctypes
import statistics
import sys
import time
from pathlib import Path

import torch
import transformers

from libraries import build

LEAST_RATE = 1500  # tokens a second
WARM_UPS, ROUNDS = 1, 5
FIRST_TOKEN, STEPS = 1, 256
LOGIT_TOLERANCE = 0.03  # halves against floats, where the logits spread by about 0.5
OURS, COMPILED = "`generate-fast`", "transformers with `torch.compile`"
CONFIG = transformers.LlamaConfig(
    num_hidden_layers=30, hidden_size=576, intermediate_size=1536, num_attention_heads=9, num_key_value_heads=3,
    vocab_size=49152, rms_norm_eps=1e-5, rope_parameters={"rope_type": "default", "rope_theta": 1e5},
    tie_word_embeddings=True,
)


class Shape(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int)
                for name in ("layers", "width", "hidden", "heads", "kv_heads", "vocabulary", "capacity")]


def weights(model):
    """The matrices, the gains and the embeddings, laid out as in the chapter's model.h."""
    matrices, gains = [], []
    for layer in model.model.layers:
        attention, feed = layer.self_attn, layer.mlp
        matrices += [attention.q_proj, attention.k_proj, attention.v_proj, attention.o_proj,
                     feed.gate_proj, feed.up_proj, feed.down_proj]
        gains += [layer.input_layernorm, layer.post_attention_layernorm]
    return [torch.cat([module.weight.flatten() for module in modules])
            for modules in (matrices, [*gains, model.model.norm], [model.model.embed_tokens])]


def with_solution(solve, model):
    shape = Shape(CONFIG.num_hidden_layers, CONFIG.hidden_size, CONFIG.intermediate_size, CONFIG.num_attention_heads,
                  CONFIG.num_key_value_heads, CONFIG.vocab_size, STEPS)

    def array(count, dtype):
        return torch.zeros(count, dtype=dtype, device=model.device)

    keys, values = (array(shape.layers * STEPS * shape.kv_heads * CONFIG.head_dim, torch.half) for _ in range(2))
    scratch, logits, tokens = array(1 << 20, torch.float), array(shape.vocabulary, torch.half), array(STEPS, torch.int)
    arrays = [keys, values, *weights(model), scratch, logits, tokens]

    def generate():
        solve(*(ctypes.c_void_p(each.data_ptr()) for each in arrays), shape, FIRST_TOKEN, 0, STEPS)
        return tokens.tolist()
    return generate


def with_library(model, wrap):
    """A bare loop over a static cache. Unlike the library's own `generate`, it never waits for a token."""
    cache = transformers.StaticCache(CONFIG, max_cache_len=STEPS)
    cache.early_initialization(1, CONFIG.num_key_value_heads, CONFIG.head_dim, model.dtype, model.device)
    positions = torch.arange(STEPS, device=model.device).view(-1, 1, 1)

    @wrap
    def step(token, position):
        return model(token, position_ids=position, past_key_values=cache).logits.argmax(-1)

    def generate():
        cache.reset()
        tokens = [torch.tensor([[FIRST_TOKEN]], device=model.device)]
        for position in positions:
            tokens.append(step(tokens[-1], position).clone())  # a graph's next replay reuses its output
        return torch.cat(tokens[1:]).flatten().tolist()
    return generate


def is_greedy(tokens, exact):
    """Rounding may break a near tie either way, so each token is judged after the ones that really came before it."""
    read = torch.tensor([FIRST_TOKEN, *tokens], device=exact.device)
    logits = exact(read[None, :-1]).logits[0]
    return (logits.amax(1) - logits.gather(1, read[1:, None])[:, 0]).max().item() < LOGIT_TOLERANCE


def median_rates(contestants):
    """They take turns. Each is timed by the clock, until its tokens are on the host."""
    seconds = {name: [] for name in contestants}
    for _ in range(WARM_UPS + ROUNDS):
        for name, generate in contestants.items():
            start = time.perf_counter()
            generate()
            seconds[name].append(time.perf_counter() - start)
    return {name: STEPS / statistics.median(times[WARM_UPS:]) for name, times in seconds.items()}


@torch.no_grad()
def main(scratch):
    scratch.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(1)
    model = transformers.LlamaForCausalLM(CONFIG).eval().to("cuda", torch.half)
    contestants = {
        OURS: with_solution(build("generate-fast", scratch), model),
        COMPILED: with_library(model, torch.compile(mode="reduce-overhead", fullgraph=True)),
        "transformers": with_library(model, lambda step: step),
    }
    exact = copy.deepcopy(model).float()
    for name, generate in contestants.items():
        if not is_greedy(generate(), exact):
            sys.exit(f"generation: {name} chose a wrong token")
    rates = median_rates(contestants)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, transformers {transformers.__version__}\n")
    print("| | Tokens a second |\n|---|--:|")
    for name, rate in rates.items():
        print(f"| {name} | {rate:.0f} |")
    if rates[OURS] < max(LEAST_RATE, rates[COMPILED]):
        sys.exit("generation: generate-fast misses a target")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
