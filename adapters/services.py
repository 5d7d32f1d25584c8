"""The service from which recordings can be downloaded. Only one game has one."""

from .aoe2.service import Service

__all__ = ["Service"]
