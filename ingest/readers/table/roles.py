"""What the names of columns that are no measurements say, and the devices, tools and precisions that people compare.

Each pattern is matched against a whole name, as its words joined by `_`.
"""

import re
from functools import lru_cache

from benchlake.ingest.readers.table.names import parse
from benchlake.ingest.spelling import normalised

RUN_COLUMNS = ("model", "device", "host", "tool")


def words(*lines: str) -> frozenset[str]:
    return frozenset(" ".join(lines).split())


def _named(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace(" ", "|"))


def _with_word(some: str) -> re.Pattern[str]:
    return re.compile(rf"(?:.*_)?(?:{some.replace(' ', '|')})(?:_.*)?")


_ID = "(?:_?(?:id idx index no nr num number))?"
# Of the columns that could fill a run column, the one that matches the earliest pattern does.
_FILLS = [
    (role, rank, _named(pattern))
    for role, patterns in {
        "device": (
            "device",
            "device_(?:name type)",
            "(?:.*_)?(?:gpu hardware hw accelerator device)(?:_?name _model _type)? board chip soc",
        ),
        "model": (
            "model",
            "model_?name network",
            "model_id (?:.*_)?model(?:_name)? net architecture arch backbone llm",
            "model_(?:path file name_or_path type)",
        ),
        "host": ("host", "host_?name machine machine_name"),
        "tool": ("tool", "framework", "(?:.*_)?(?:backend engine framework)(?:_name)? library"),
    }.items()
    for rank, pattern in enumerate(patterns)
]

ROUND = _named(
    f"(?:round run repeat repetition rep trial try attempt replicate replication fold seed){_ID} (?:random rng)_seed"
)
STEP = _named(f"(?:global_ train_)?(?:step epoch iteration iter){_ID} (?:batch)_(?:id idx index no num number)")
ITERATION = _named(f"(?:iteration iter measurement){_ID}")
TRAINING = _with_word("loss lr learning_rate epoch grad reward perplexity ppl train training")
REPEAT = _named(
    "(?:request req prompt sample query image img frame trace session question item example row record call inference"
    f" utterance response measurement){_ID} num number no nr idx index id uuid guid pid index_level_\\d unnamed_\\d+"
    " (?:image img file)_?(?:name path)? (?:job process)_id"
)
DATE = _with_word(
    "date datetime timestamp time ts created started start end finished when day night nightly utc at stamp"
)
# A date under such a name says what was measured, and not when.
DATED_THING = _with_word(
    "model snapshot checkpoint ckpt weights cutoff released published trained dataset data partition api toolchain"
    " compiler firmware image edition vintage expiry"
)
CLOCK = _named("(?:(?:elapsed wall rel relative cumulative total)_)?(?:time elapsed timestamp t ts)?")
STATUS = _named("(?:.*_)?(?:status state outcome) result")
SUCCESS = _named("(?:.*_)?(?:success successful successfully succeeded ok passed completed)")
FAILED = _named("(?:is_ has_)?(?:failed failure error oom timeout timed_out crashed skipped)")
ERROR = _named(
    "(?:.*_)?(?:error err errors exception failure fail)(?:_(?:message msg reason type text))?"
    " skipped skip(?:ped)?_reason"
)
# Of the run itself. A `validation_status` of `skipped` leaves its latency good.
OWN_STATUS = _named(
    "(?:(?:run job task test trial bench benchmark exec execution experiment final is)_)?"
    "(?:status state outcome result success ok passed error skipped)"
)
EXIT_CODE = _named("exit_?(?:code status) return_?code rc")
HTTP_CODE = _named("(?:http_)?status(?:_code)? http_code response_code")
FREE_TEXT = _with_word(
    "text output response answer completion prediction predicted pred generated transcript stdout stderr truth"
    " expected correct url log"
)
OUTPUT_PATH = _named("(?:.*_)?(?:output out log save result results)_(?:dir path file json csv folder)")
REMARK = _named("(?:.*_)?(?:prompt question notes? comments? description message)")
RUN_NAME = _with_word("run id name job tag dir folder file path experiment")
COMMIT = _named("(?:(?:env_ system_)?git_)?(?:commit sha sha1 revision rev)(?:_(?:id hash sha short))? git_hash")
VERSION = _with_word("version ver release python torch pytorch cuda cudnn driver tag")
MACHINE = _named(
    "(?!model_|dataset_|data_).+_(?:version ver) cuda platform(?:_.*)? cpu_(?:count cores)"
    " system_(?!prompt name time).*"
    " (?!use_)(?:.*_)?(?:python driver cudnn os uname processor cpu)(?:_(?:name model))?"
    " (?:.*_)?(?:system sys hw sw machine platform env environment host)_"
    "(?:cpu os ram memory mem num_cores cores arch).*"
    " (?:.*_)?(?:system sys hw sw machine)_info_.* (?:gpu_)?total_(?:ram vram gpu_memory)(?:_.*)?"
    " (?:ram memory gpu_memory)_total.*"
)
# Whatever else the name holds, it is something that was set: `timeout_s`, `power_mode`, `loss_scale`.
LIMIT = _with_word(
    "timeout limit target budget threshold thresh cap interval window deadline slo sla mode format scale steps domain"
    " unit units type offered requested capacity period weight factor bits"
)
SETTING = _with_word(
    "batch bs bsz batchsize size sizes len length threads? workers? cores? procs? process(?:es)? nodes? ranks? gpus"
    " cpus layers? heads? dims? depth width height resolution res shape ctx context concurrency concurrent clients"
    " users streams? lr learning_rate dropout decay momentum alpha beta gamma lambda epsilon eps sigma top_p top_k"
    " sparsity fraction warmup epochs iters iterations repeats runs trials tp pp dp ngl seq px id seed level order"
    " degree block tile chunk beams? nprobe ef channels freq frequency delay sleep request_rate year crop"
)
# Drawn at random in a search, these have as many digits as a measurement.
HYPERPARAMETER = _named(
    "(?:.*_)?(?:lr learning_rate dropout dropout_(?:rate p prob) decay wd momentum eps epsilon smoothing warmup_ratio)"
)
SEARCHED = _named(
    "(?:params? hparams? hp config)_(?!(?:in_)?(?:[kmbg] [mg]b count total num size trainable active [mb]illions?)$).+"
)
OUTCOME = _with_word("errors failures failed completed success successful dropped misses hits correct rate ratio")
TALLY = _with_word("distribution histogram")
SIZE = _with_word("params? parameters? size")
COUNT = _named("count (?:n num)_(?:runs repeats trials iters iterations) runs repeats trials")
REPEATS = _named("(?:n_ num_)?(?:runs repeats repetitions reps trials rounds seeds)")
HOW_MANY = _named("n count (?:n_ num_)?(?:samples measurements obs) sample_(?:count size)")
_CALLS = "(?:batches iters iterations steps calls loops requests prompts inferences)"
CALLS = _named(f"(?:n_? num_? total_)?{_CALLS} (?:batch iter iteration call loop request)_count")
INPUTS = _named("(?:n_ num_ total_)?(?:samples images examples inputs frames)")
METRIC = _named("(?:metric measure measurement quantity stat statistic counter kpi variable)(?:_(?:name type))?")
VALUE = _named(r"(?:metric_ y_)?(?:value val result score measurement)(?:_(\d\d))?")
UNIT = _named("(?:.*_)?units?")

_PARAMETERS = {
    "batch_size": _named("batch bs bsz batchsize batch_sizes? (?:infer inference train eval)_batch_size"),
    "prompt_tokens": _named(
        "isl n_prompt prompt_(?:len length size) (?:(?:num n)_)?(?:prompt input in)_(?:tokens toks token_count)"
    ),
    "output_tokens": _named(
        "osl n_gen gen_(?:len length) tokens_generated"
        " (?:(?:num n)_)?(?:output out completion generated gen new)_(?:tokens toks token_count)"
    ),
    "concurrency": _named("(?:max_ num_)?concurren(?:cy t t_requests t_users)"),
    "request_rate": _named("(?:target offered)_[qr]ps [qr]ps_target arrival_rate"),
    "quantization": _named("quant quantisation quant_(?:type method)"),
    "commit": COMMIT,
}
_LENGTHS = {"prompt_tokens": _named("input_len(?:gth)?"), "output_tokens": _named("output_len(?:gth)?")}

_RIVALS = {
    "precision": r"b?fp?(?:4|8|16|32|64)|b?float(?:16|32|64)?|tf32|u?int(?:4|8|16)|half|amp|w\d+a\d+|\d+.?bit"
    r"|i?q\d(?:_[0-9a-z]{1,3})*",
    "tool": "(?:py)?torch(?:script)?|tf(?:lite)?|tensorflow|keras|jax|onnx(?:runtime)?|ort|openvino|ov|tensorrt|trt"
    "|tvm|coreml|ncnn|mnn|mlx|triton|cublas|cudnn|cutlass|numpy|numba|cupy|vllm|sglang|tgi|ollama|llama.?cpp|hf"
    "|transformers|deepspeed|paddle|mxnet|caffe|xla|inductor|sklearn|xgboost|lightgbm|pandas|polars|mkl|openblas"
    "|opencv|openmp|mpi",
    "device": r"[cgtnv]pu|igpu|cuda|mps|metal|rocm|vulkan|opencl|fpga|ane|[ahvbp][12]00|a10g?|a[3-6]0+|l4|l40s?|t4|k80"
    r"|mi\d{3}x?|[rg]tx.?\d*|[1-5]0[5-9]0.?ti|m[1-5](?=.?(?:pro|max|ultra))|jetson|xavier|orin|nano|tx2|r?pi.?\d"
    r"|raspberry|xeon|epyc|ryzen|snapdragon|iphone|pixel|hailo|coral|nvidia|tesla|geforce|x86|arm(?:64)?",
    "model": r"[a-z]*(?:res|mobile|efficient|dense|alex|squeeze|shuffle|google?|u)net\w*|vgg.?\d*|inception\w*|yolo\w*"
    r"|vit|[a-z]*bert\w*|gpt(?!q)\w*|llama\w*|qwen\w*|mistral|mixtral|gemma\w*|whisper|convnext\w*|swin|deepseek",
    "variant": "baseline|base|original|orig|optimi[sz]ed|naive|eager|compiled?|before|after|old|new|ours|(?:un)?fused"
    "|vanilla|quantized|pruned|native|serial|sequential|parallel|reference|ref|custom|flash|tiled|python|rust|cpp|java"
    r"|with|without|scalar|simd|avx\d*|neon",
}
_RIVAL = {role: re.compile(rf"(?<![a-z0-9])(?:{pattern})(?![a-z0-9])") for role, pattern in _RIVALS.items()}
RATIOS = words("speedup ratio slowdown improvement gain diff difference delta change vs relative reduction")
# Parts of one run. `prefill_ms` and `decode_ms` are two metrics, where `onnx_ms` and `torch_ms` are two rivals.
PHASES = words(
    "total train training test val valid validation eval infer inference forward fwd backward bwd prefill decode",
    "encode prompt gen generate generation output input load loading init compile build setup warmup cold warm start",
    "first steady pre post preprocess postprocess preprocessing postprocessing step epoch peak used wall real user sys",
    "elapsed exec execution run kernel compute copy transfer queue e2e end to per request token tokens sample image",
    "batch rate draw raw fit predict read write h2d d2h self",
)


@lru_cache(maxsize=4096)
def fills(name: str) -> tuple[str, int] | None:
    """The run column that a column of text may fill, and its rank among others that may."""
    if name.startswith(("use_", "num_", "n_", "cpu_")) or name.endswith(("cpu_model", "cpu_model_name", "cpu_arch")):
        return None
    return next(((role, rank) for role, rank, pattern in _FILLS if pattern.fullmatch(name)), None)


def parameter(name: str, tokens: bool) -> str | None:
    """The usual name for a parameter that tools spell in many ways. `tokens` says that the table is about those."""
    patterns = [*_PARAMETERS.items(), *(_LENGTHS.items() if tokens else ())]
    return next((usual for usual, pattern in patterns if pattern.fullmatch(name)), None)


def is_precision(text: str) -> bool:
    """Whether it is that and nothing else."""
    return _RIVAL["precision"].fullmatch(text.lower()) is not None


def is_tool(text: str) -> bool:
    return _RIVAL["tool"].fullmatch(text.lower()) is not None


def is_ratio(header: str) -> bool:
    return not RATIOS.isdisjoint(parse(header).words)


def given_role(text: str) -> str:
    return "batch_size" if normalised(text) == "batch" else normalised(text)


@lru_cache(maxsize=4096)
def rival(text: str) -> str | None:
    """What sort of thing this header or cell is, if it is one that benchmarks compare."""
    text = text[:80].lower()
    kinds = [role for role, pattern in _RIVAL.items() if pattern.search(text)]
    if len(kinds) < 2 or kinds == ["tool", "model"]:  # llama.cpp
        return next(iter(kinds), None)
    return "model" if "model" in kinds else "variant"
