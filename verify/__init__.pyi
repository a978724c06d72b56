from .base import InputError as InputError
from .distributions.blocks import affine as affine
from .distributions.blocks import mixture as mixture
from .distributions.catalogue import catalogue as catalogue
from .distributions.distribution import Distribution as Distribution
