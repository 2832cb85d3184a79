"""torch, and the devices that it drives, for training and inference alike."""

from collections.abc import Sequence

from benchlake.bench import cuda
from benchlake.bench.runner import RunnerSetup
from benchlake.bench.runtimes import Runtime

TORCH = Runtime("torch", "torch")


def find_torch_devices() -> dict[str, str]:
    own = TORCH.load().cuda
    return {"CPU": ""} | {cuda.device_of(index): own.get_device_name(index) for index in range(own.device_count())}


def start_torch(devices: Sequence[str]) -> RunnerSetup:
    torch, meters = TORCH.load(), dict[str | None, Sequence[str]]()
    for device in set(devices) - {"CPU"}:
        cuda.require_devices("torch", [device], find_torch_devices(), "a CUDA build of torch")
        card = torch.cuda.get_device_properties(torch_device(device))
        meters[device] = cuda.Card(card.name, str(card.uuid)).meters
    return RunnerSetup({"torch": str(torch.__version__), "cuda": torch.version.cuda}, meters)


def torch_device(device: str | None) -> str:
    return "cpu" if device == "CPU" else f"cuda:{cuda.index_of(str(device))}"
