"""all-MiniLM-L6-v2 for each runtime. Those for torch and LiteRT are built here, from the published weights."""

import json
import os
from pathlib import Path

import numpy as np

os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", OPENVINO_TELEMETRY_OPTOUT="1", ORT_DISABLE_TELEMETRY="1")
TOKENS, WIDTH, HEADS, INNER, LAYERS = 128, 384, 12, 1536, 6


def _download(repository, name):
    from huggingface_hub import hf_hub_download

    return hf_hub_download(repository, name)


def onnx_file():
    return _download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")


def _published_weights():
    """A safetensors file is the length of a JSON header, that header, and the tensors' bytes."""
    content = np.fromfile(_download("sentence-transformers/all-MiniLM-L6-v2", "model.safetensors"), np.uint8)
    end = 8 + int(content[:8].view("<u8")[0])
    entries = {name: entry for name, entry in json.loads(bytes(content[8:end])).items() if entry.get("dtype") == "F32"}
    return {
        name: content[end:][slice(*e["data_offsets"])].view("<f4").reshape(e["shape"]) for name, e in entries.items()
    }


def torch_file(folder):
    """The whole encoder with its weights, as an exported program for one row of token ids."""
    import torch
    from torch import nn

    own = {name: torch.from_numpy(array.copy()) for name, array in _published_weights().items()}

    def filled(layer, name):
        layer.load_state_dict({part: own[f"{name}.{part}"] for part in layer.state_dict()})

    class Encoder(nn.Module):
        def __init__(self):
            super().__init__()
            self.words = nn.Embedding.from_pretrained(own["embeddings.word_embeddings.weight"])
            places = own["embeddings.position_embeddings.weight"][:TOKENS]
            self.register_buffer("places", places + own["embeddings.token_type_embeddings.weight"][0])
            self.norm = nn.LayerNorm(WIDTH, 1e-12)
            filled(self.norm, "embeddings.LayerNorm")
            self.layers = nn.Sequential(*(self.layer(f"encoder.layer.{number}") for number in range(LAYERS)))

        def layer(self, name):
            layer = nn.TransformerEncoderLayer(WIDTH, HEADS, INNER, 0, "gelu", 1e-12, batch_first=True)
            for part in ("weight", "bias"):
                parts = [own[f"{name}.attention.self.{role}.{part}"] for role in ("query", "key", "value")]
                getattr(layer.self_attn, f"in_proj_{part}").data = torch.cat(parts)
            filled(layer.self_attn.out_proj, f"{name}.attention.output.dense")
            filled(layer.norm1, f"{name}.attention.output.LayerNorm")
            filled(layer.linear1, f"{name}.intermediate.dense")
            filled(layer.linear2, f"{name}.output.dense")
            filled(layer.norm2, f"{name}.output.LayerNorm")
            return layer

        def forward(self, ids):
            return self.layers(self.norm(self.words(ids) + self.places))

    path = Path(folder, "minilm.pt2")
    torch.export.save(torch.export.export(Encoder().eval(), (torch.ones(1, TOKENS, dtype=torch.int64),)), path)
    return str(path)


def tflite_file(folder):
    """Only the twelve feed-forward layers, which are about two thirds of its arithmetic."""
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema

    own, buffers, operators = _published_weights(), [schema.BufferT()], []
    tensors = [schema.TensorT(shape=[TOKENS, WIDTH], name="x")]
    for number in range(LAYERS):
        for part in ("intermediate", "output"):
            matrix, last = own[f"encoder.layer.{number}.{part}.dense.weight"], len(tensors) - 1
            buffers.append(schema.BufferT(data=matrix.ravel().view(np.uint8)))
            tensors.append(schema.TensorT(shape=list(matrix.shape), buffer=len(buffers) - 1))
            tensors.append(schema.TensorT(shape=[TOKENS, len(matrix)]))
            options = {"builtinOptionsType": schema.BuiltinOptions.FullyConnectedOptions}
            options["builtinOptions"] = schema.FullyConnectedOptionsT()
            operators.append(schema.OperatorT(inputs=[last, last + 1, -1], outputs=[last + 2], **options))
    graph = schema.SubGraphT(tensors=tensors, inputs=[0], outputs=[len(tensors) - 1], operators=operators)
    kind = schema.BuiltinOperator.FULLY_CONNECTED
    codes = [schema.OperatorCodeT(builtinCode=kind, deprecatedBuiltinCode=kind)]
    builder = flatbuffers.Builder(2**25)
    builder.Finish(
        schema.ModelT(version=3, subgraphs=[graph], buffers=buffers, operatorCodes=codes).Pack(builder), b"TFL3"
    )
    (path := Path(folder, "minilm.tflite")).write_bytes(builder.Output())
    return str(path)
