"""The model and the device, as llama.cpp's programs name them."""

import re
from collections import Counter
from collections.abc import Iterable

from benchlake.ingest.readers.figures import model_name

_TYPE = r"(?:UD-)?(?:[IT]?Q\d(?:_[A-Z0-9]{1,3})+|B?F16|FP16|F32|MXFP4(?:_MOE)?|NVFP4)"
_IN_NAME = re.compile(rf"(?i)[-._]({_TYPE})(?=$|[-.])")
_SHARD = re.compile(r"-\d{5}-of-\d{5}$")
_IN_DESCRIPTION = re.compile(
    rf"(?i)(?:^|\s)(?:\(guessed\) )?(?:mostly |all )?({_TYPE})(?: - (Small|Medium|Large))?(?!\w)"
)
_CARDS = (
    re.compile(r"using device (\S+) \((.{0,100}?)\)(?: \(| - |$)", re.MULTILINE),
    re.compile(r"Device (\d+): ([^,\n]{1,100}), (?:compute capability|gfx)"),
    re.compile(r"ggml_vulkan: (\d+) = (.{0,100}?)(?: \([^|\n]{0,100})? \| uma"),
    re.compile(r"(Vulkan\d+): (.{0,100}?)(?: \([^|\n]{0,100})? \| uma"),
    re.compile(r"ggml_metal\w*: (?:GPU name|picking default device)(): +(?:MTL\d+ \()?(?!MTL\d)([^)\n]+)"),
    re.compile(r" - ((?:CUDA|ROCm|Vulkan|MTL|SYCL)\d+) *: (.{1,100}) \(\d+ MiB"),
)


def described(description: str) -> tuple[str | None, str | None]:
    """The model and the quantization in `llama 8B Q4_K - Medium`: `llama 8B` and `Q4_K_M`."""
    if match := _IN_DESCRIPTION.search(description):
        return description[: match.start()].strip() or None, match[1].upper() + (f"_{match[2][0]}" if match[2] else "")
    return description.strip() or None, None


def from_file(path: str | None, description: str = "") -> tuple[str | None, str | None]:
    """The model and the quantization. A file's name knows mixes, such as `UD-Q4_K_XL`, that its header does not."""
    name = _SHARD.sub("", model_name(path) or "")
    model, quantization = described(description)
    if match := _IN_NAME.search(name):
        name, quantization = name[: match.start()] + name[match.end() :], match[1].upper()
    if name == "ggml-model":  # the converter's default, in a folder that has the model's name
        name = ["", *re.split(r"[/\\]", path or "")][-2]
    return name or model, quantization


def cards(text: str) -> str | None:
    """The GPUs that a program's log lists."""
    listed = next(filter(None, (dict(pattern.findall(text)) for pattern in _CARDS)), {})
    return as_device(listed.values())


def as_device(names: Iterable[str]) -> str | None:
    counts = Counter(filter(None, map(str.strip, names)))
    return " + ".join(name if times == 1 else f"{times}x {name}" for name, times in counts.items()) or None
