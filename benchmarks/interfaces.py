"""Time every analysis, with its default options, through each way in. Seconds on the clock.

Python reads the file in a warm process, and the command line starts a new one. The API runs from the
request to the result's JSON, on a cohort that is already uploaded. The site runs from the same request
to the report's appearing in Chromium, which must be installed. For `predict`, both download a
validation's rows with their risks.
"""

from benchmarks._ways import Case, by_command, on_a_cohort, running_site, seconds, without_a_cohort

COHORTS = {"2,000 plain": (2000, False), "10,000 awkward": (10_000, True)}


def print_rows(cohort: str, cases: list[Case]) -> None:
    cases[0].in_python()
    cases[0].in_browser()
    for case in cases:
        times = [seconds(case.in_python), seconds(by_command, *case.command)]
        times += [seconds(case.by_api), seconds(case.in_browser)]
        print("|", " | ".join([cohort, case.name, *(f"{t:.2f}" for t in times)]), "|", flush=True)


def main() -> None:
    helped = sorted(seconds(by_command, "--help") for _ in range(5))
    print(f"calibrant --help: {helped[2]:.2f}\n")
    print("| Cohort | Analysis | Python | Command line | API | Site |\n|---|---|--:|--:|--:|--:|")
    with running_site() as site:
        for name, shape in COHORTS.items():
            print_rows(name, on_a_cohort(site, *shape))
        print_rows("none", without_a_cohort(site))


if __name__ == "__main__":
    main()
