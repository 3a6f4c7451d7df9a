"""What the trials of one sweep share, and what each makes of it with its own settings."""

import dataclasses
import warnings
from collections.abc import Callable
from typing import Any

from keras_textcls.models.recipe import Recipe, choose_recipe
from keras_textcls.teachers.fine_tuning import TEACHERS_SETTINGS
from keras_textcls.teachers.folder import TeachingFolder
from keras_textcls.teachers.request import Teaching
from keras_textcls.text.corpus import Corpus
from keras_textcls.training.building import build
from keras_textcls.training.checkpoint import Checkpoint
from keras_textcls.training.identity import digest
from keras_textcls.training.job import Job
from keras_textcls.training.plan import Plan
from keras_textcls.training.progress import Progress
from keras_textcls.workflows.plans import make_plan

_OF_TEACHING = (*TEACHERS_SETTINGS, "augmented", "max_unlabelled")
_OF_THE_SPLIT = ("folds", "validation_split")


class Trials:
    """The teacher works once for all the trials that ask the same of it.

    Args:
        shared: Stores the sweep's split, its teacher's texts, and its first trial's whole recipe.
        first: The first trial's settings.

    Attributes:
        pinned: The settings whose defaults have changed since the sweep began, as they were then.
    """

    def __init__(
        self,
        job: Job,
        teaching: Teaching | None,
        shared: Checkpoint,
        folder: TeachingFolder,
        first: dict[str, Any],
        progress: Progress,
    ) -> None:
        self.job, self.pinned = job, dict[str, Any]()
        self._teaching, self._shared, self._folder = teaching, shared, folder
        self._progress, self._plans = progress, dict[str, Plan]()
        self._first = self._of_teaching(first)
        self._warn_of_idle(first)
        own, plan = self(first)
        if not plan.folds:
            raise ValueError(
                "Trials are compared on validation rows, and there are none; add some."
            )
        today = dataclasses.asdict(build(own, plan, progress).recipe)
        if shared.state.recipe is None:
            shared.state.recipe = today
            shared.save()
        then = dataclasses.asdict(Recipe(**shared.state.recipe))
        self.pinned = {name: x for name, x in then.items() if x not in (None, today[name])}

    def __call__(self, settings: dict[str, Any]) -> tuple[Job, Plan]:
        """A trial's job and plan."""
        job, key = self.job, self._of_teaching(settings)
        searched = {name: x for name, x in settings.items() if name not in job.settings}
        own = {x: y for x, y in searched.items() if x != "tuned_layers" or not self._teaching}
        choose_recipe(job.recipe, job.architecture, own)
        defaults = dataclasses.replace(job.defaults, recipe=self._with_pinned(job.defaults.recipe))
        job = dataclasses.replace(job, settings=job.settings | searched, defaults=defaults)
        if key not in self._plans:
            self._plans[key] = self._plan(job, key)
        plan = self._plans[key]
        recipe = job.defaults.recipe(job, plan.everything if plan.taught else None)
        split = {name: getattr(plan.recipe, name) for name in _OF_THE_SPLIT}
        return job, dataclasses.replace(plan, recipe=recipe.replace(**split))

    def _plan(self, job: Job, key: str) -> Plan:
        teaching, most = self._teaching, job.settings.get("max_unlabelled") or 0
        if teaching and len(teaching.unlabelled) < most and teaching.unlabelled_rows > 1.1 * most:
            raise ValueError(f"Only {len(teaching.unlabelled):,} unlabelled texts were sampled.")
        if key == self._first:
            return make_plan(job, teaching, self._shared, self._folder, self._progress)
        own, folder = Checkpoint(), self._folder
        own.state.split = self._shared.state.split
        if teaching and teaching.teacher is None and key[:12] != self._first[:12]:
            folder = TeachingFolder(folder.file(key[:12]), folder.writes)  # It is another teacher.
        return make_plan(job, teaching, own, folder, self._progress)

    def _of_teaching(self, settings: dict[str, Any]) -> str:
        """A hash of the settings that make the teacher, and then one of all that teaching reads."""
        both = (TEACHERS_SETTINGS, _OF_TEACHING) if self._teaching else ()
        return "".join(digest([str(settings.get(name)) for name in names]) for names in both)

    def _with_pinned(
        self, usual: Callable[[Job, Corpus | None], Recipe]
    ) -> Callable[[Job, Corpus | None], Recipe]:
        return lambda job, taught: usual(job, taught).replace(**self.pinned | job.settings)

    def _warn_of_idle(self, first: dict[str, Any]) -> None:
        idle = [*_OF_THE_SPLIT, *(() if self._teaching else ("augmented", "max_unlabelled"))]
        for name in (name for name in idle if name in first and name not in self.job.settings):
            why = "all trials share one split" if name in _OF_THE_SPLIT else "there is no teacher"
            warnings.warn(f"To sweep {name} changes nothing, since {why}.", stacklevel=4)
