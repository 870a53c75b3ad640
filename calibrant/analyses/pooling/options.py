"""What a meta-analysis can be told."""

from pydantic import Field

from calibrant.settings import Settings


class PoolingOptions(Settings):
    """Options for pooling validations."""

    across_populations: bool = Field(
        False,
        description="Pool all the studies together. By default each population is pooled apart.",
    )
