"""Time every report, in every format, through each way in. Seconds on the clock.

Python saves a finished result in a warm process. The command line's figure is what `--report` adds to
the whole command. The API and the site (in Chromium, which must be installed) download the file of a
finished analysis. A report's size does not depend on the rows or resamples, so both are few.
"""

from benchmarks._ways import (
    Case,
    Site,
    by_command,
    on_a_cohort,
    running_site,
    seconds,
    without_a_cohort,
)
from calibrant.reports import FORMATS, build_report

COHORTS = {"plain": (2000, False), "awkward": (3000, True)}
BOOTSTRAPS = 50


def print_row(site: Site, cohort: str, case: Case) -> None:
    result, analysis = case.in_python(), case.by_api()
    charts = len(build_report(result).charts())
    names = [f"{one.stem}.{ending}" for ending, one in FORMATS.items() if charts or ending != "zip"]
    offered, alone = names if analysis else [], seconds(by_command, *case.command)
    ways = [
        [seconds(result.save_report, site.folder / name) for name in names],
        [seconds(by_command, *case.command, "--report", site.folder / n) - alone for n in names],
        [seconds(site.fetch, f"analyses/{analysis}/{name}") for name in offered],
        [seconds(site.download, analysis, name) for name in offered],
    ]
    cells = [" / ".join(f"{max(one, 0):.1f}" for one in way) or "–" for way in ways]
    print("|", " | ".join([cohort, case.name, str(charts), *cells]), "|", flush=True)


def warm_up(site: Site, case: Case) -> None:
    """The first chart in a process also starts the library that draws it."""
    for ending in FORMATS:
        case.in_python().save_report(site.folder / f"report.{ending}")
    first = seconds(site.fetch, f"analyses/{case.by_api()}/report.docx")
    print(f"A server's first Word report takes {first:.1f}.", end=" ")


def main() -> None:
    with running_site() as site:
        warm_up(site, on_a_cohort(site, *COHORTS["plain"])[0])
        print(f"Each cell is {' / '.join(FORMATS)}. Without charts there is no zip.\n")
        print("| Cohort | Analysis | Charts | Python | Command line | API | Site |")
        print("|---|---|--:|--:|--:|--:|--:|")
        for name, shape in COHORTS.items():
            for case in on_a_cohort(site, *shape, BOOTSTRAPS):
                if case.name != "predict":
                    print_row(site, name, case)
        for case in without_a_cohort(site):
            print_row(site, "none", case)


if __name__ == "__main__":
    main()
