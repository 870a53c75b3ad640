from django.http import HttpRequest
from ninja import Router

from calibrant.analyses.sample_size.options import SampleSizeOptions
from calibrant.analyses.sample_size.result import SampleSizeResult
from calibrant.analyses.sample_size.run import sample_size
from cohorts.api.analyses import add_start_operations

router = Router(tags=["analyses"])
add_start_operations(router, "validation")


@router.post("/sample-size", response=SampleSizeResult, auth=None, tags=["planning"])
def plan_sample_size(request: HttpRequest, body: SampleSizeOptions) -> SampleSizeResult:
    """What `calibrant sample-size --json` prints. It needs no token, and answers at once."""
    return sample_size(body)
