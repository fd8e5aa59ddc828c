"""The pages that list the collector's traces, and show one."""

from fastapi import APIRouter

router = APIRouter()
