from .base import InputError as InputError
