"""A profile as one HTML page that needs no network and no script."""

from rareclass.evaluation.profile_results import Profile
from rareclass.report.rendering import render


def as_html(profile: Profile, *, standalone: bool = True) -> str:
    """The whole page, to be saved as UTF-8, or else a notebook cell's output."""
    return render("profile.html", standalone=standalone, profile=profile)
