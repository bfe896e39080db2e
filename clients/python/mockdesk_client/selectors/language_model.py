"""A Hugging Face language model, on the CPU, as a scorer of options. It never generates text."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mockdesk_contracts.base import MockdeskError

_LENGTH_SETTINGS = ("max_position_embeddings", "n_positions")


class Scored(NamedTuple):
    probabilities: list[float]
    """Of each option's whole text, given that the answer is one of the options."""
    tokens: int
    """The length of the input."""


class LanguageModel:
    """A sequence-to-sequence or a causal model, by its name on the hub or its folder."""

    def __init__(self, name: str) -> None:
        try:
            import torch
            import transformers
        except ImportError as error:
            fix = 'Install the models extra: pip install ".[models]" in the checkout.'
            raise MockdeskError(f"hf:{name} needs {error.name or 'torch and transformers'}. {fix}") from None
        self.name, self._torch = name, torch
        # One pass already uses every core, and fast tokenizers are not thread-safe.
        self._lock = threading.Lock()
        transformers.logging.disable_progress_bar()
        try:
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            self._has_encoder = bool(config.is_encoder_decoder)
            kind = transformers.AutoModelForSeq2SeqLM if self._has_encoder else transformers.AutoModelForCausalLM
            if any("ForMaskedLM" in each for each in config.architectures or ()):
                raise ValueError("it fills in masked words, and cannot score a continuation")
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            self._model, loading = kind.from_pretrained(
                name, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
            )
            if loading["missing_keys"]:
                raise ValueError(f"it has no weights for {min(loading['missing_keys'])}, so it would score at random")
        except Exception as error:  # the hub, the tokenizers and each architecture raise kinds of their own
            cause = str(error).strip().partition("\n")[0][:400]
            raise MockdeskError(f"Cannot load {name} as a seq2seq or causal language model: {cause}") from None
        self.revision = None if Path(name).is_dir() else _snapshot(transformers.utils.cached_file(name, "config.json"))
        limits = [getattr(config.get_text_config(), setting, None) for setting in _LENGTH_SETTINGS]
        self.limit: int = min(filter(None, [*limits, self._tokenizer.model_max_length]))

    def score(self, prompt: str, options: Sequence[str]) -> Scored:
        """Raises MockdeskError for an input that does not fit. Nothing is ever truncated."""
        torch = self._torch
        with self._lock, torch.inference_mode():
            given, answers = self._encoded(prompt, options)
            width = max(map(len, answers))
            if (length := len(given) + (0 if self._has_encoder else width)) > self.limit:
                raise MockdeskError(
                    f"The input has {length:,} tokens and {self.name} takes {self.limit:,}. It was refused, not "
                    "truncated. Shorten the scenario, or choose a model with a longer context."
                )
            labels = torch.tensor([answer + [0] * (width - len(answer)) for answer in answers])
            written = torch.arange(width) < torch.tensor([[len(answer)] for answer in answers])
            logits = (self._decoded if self._has_encoder else self._continued)(torch.tensor([given]), labels)
            each_token = logits.log_softmax(-1).gather(-1, labels[..., None])[..., 0]
            return Scored(each_token.where(written, 0).sum(-1).double().softmax(-1).tolist(), length)

    def _encoded(self, prompt: str, options: Sequence[str]) -> tuple[list[int], list[list[int]]]:
        """Each option has a mark at its end, or `T-1` would always be likelier than `T-12`."""
        tokenizer = self._tokenizer
        whole = {"truncation": False, "verbose": False}
        if self._has_encoder:
            return tokenizer(prompt, **whole).input_ids, tokenizer(text_target=list(options), **whole).input_ids
        if chats := bool(tokenizer.chat_template):
            turns = [{"role": "user", "content": prompt}]
            text = tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True)
            answers = [f"{option}{tokenizer.eos_token or ''}" for option in options]
        else:
            text, answers = f"{prompt}\nAnswer:", [f" {option}\n" for option in options]
        given = tokenizer(text, add_special_tokens=not chats, **whole).input_ids
        return given, tokenizer(answers, add_special_tokens=False, **whole).input_ids

    def _decoded(self, given: Any, labels: Any) -> Any:
        """The prompt is encoded once, for all of the options."""
        encoded = self._model.get_encoder()(input_ids=given).last_hidden_state
        return self._model(encoder_outputs=(encoded.expand(len(labels), -1, -1),), labels=labels).logits

    def _continued(self, given: Any, labels: Any) -> Any:
        """The prompt is read once, and each option continues from its cache."""
        cache = self._model(given[:, :-1], use_cache=True, logits_to_keep=1).past_key_values
        cache.batch_repeat_interleave(len(labels))
        inputs = self._torch.cat([given[:, -1:].expand(len(labels), -1), labels[:, :-1]], dim=1)
        return self._model(inputs, past_key_values=cache).logits


def _snapshot(file: str) -> str:
    """The hub's cache keeps each revision's files in a folder that is named for its commit."""
    return Path(file).parent.name
