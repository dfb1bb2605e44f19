"""What TensorFlow can say about its devices. Only the devices that the user has left visible are ever started."""

import contextlib

import tensorflow as tf
from tensorflow.python.client import device_lib
from tensorflow.python.eager import context
from tensorflow.python.framework import config

# By default TensorFlow claims all the memory there is. Once it has started, a setting can only be repeated, so this is
# the one that programs usually make themselves. It is refused where the user has started or divided the GPUs.
for _gpu in tf.config.list_physical_devices("GPU"):
    with contextlib.suppress(RuntimeError, ValueError):
        tf.config.experimental.set_memory_growth(_gpu, True)


def has_gpu() -> bool:
    """Whether TensorFlow finds a GPU and CUDA's libraries, even if the user has hidden it."""
    return bool(tf.config.list_physical_devices("GPU"))


def is_deterministic() -> bool:
    """Whether the user has asked for repeatable results, which makes a GPU sort the updates of every batch."""
    return bool(config.is_op_determinism_enabled())


def proven_device(requested: str | None = None) -> str:
    """Where a compiled call really runs. It raises an error if the device's compiler or libraries do not work."""
    with tf.device(requested or context.context().device_name):
        result = _probe(tf.ones(2))
    result.numpy()
    return str(result.backing_device)


def is_gpu(device: str) -> bool:
    """Whether a full name, such as `proven_device` gives, is a GPU's."""
    return bool(tf.DeviceSpec.from_string(device).device_type == "GPU")


def memory_of(device: str) -> int:
    """Bytes that TensorFlow may use on a GPU. A CPU has none to spare: its memory is the host's."""
    return int(_attributes(device).memory_limit) if is_gpu(device) else 0


def describe(device: str) -> str:
    """A device's short name and, for a GPU, its model."""
    attributes = _attributes(device)
    return f"{attributes.name.removeprefix('/device:')} {attributes.physical_device_desc}".strip()


def _attributes(device: str) -> "device_lib.device_attributes_pb2.DeviceAttributes":
    listed = device_lib.list_local_devices(context.context().config)  # without the config, it would start every GPU
    return next(each for each in listed if device.endswith(each.name))


@tf.function(jit_compile=True, autograph=False)
def _probe(values: tf.Tensor) -> tf.Tensor:
    return tf.math.rsqrt(tf.sin(values))  # on a GPU these need CUDA's libdevice, which is often missing
