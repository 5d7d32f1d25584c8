"""ONNX Runtime with its telemetry off. All of the project imports it from here.

Its official builds store a device id and queue reports for Microsoft as they are imported, so the
call that turns this off comes too late by itself. The variable has to be set first.
"""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()  # on Windows they also go to the system's event tracing

__all__ = ["onnxruntime"]
