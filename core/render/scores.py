"""A score's figures as rows of label, value, interval and cases, the same in a terminal and on a page."""

from casebench.core.scoring.figures import Figure, Report, cells


def figure_rows(figures: Report, names: dict[str, Figure]) -> list[list[str]]:
    return [[label, *cells(figures[key], style)] for key, (label, style, _) in names.items()]


def trial_rows(trials: Report) -> list[list[str]]:
    rows = [["Same verdict in every trial", *cells(trials["same_verdict"])]]
    passed = trials["pass_rate"]
    if passed["standard_error"] is not None:
        rows.append([f"Pass rate (standard error {passed['standard_error']:.1%})", *cells(passed["rate"])])
        rows += [[f"All {each['k']} trials pass", *cells(each["rate"])] for each in trials["all_pass"][1:]]
        rows.append(["Failed in any trial (one-sided bound)", *cells(trials["failure_bound"])])
    return rows
