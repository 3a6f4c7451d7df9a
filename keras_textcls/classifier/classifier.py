"""`TextClassifier`: a Keras model from raw strings to the user's labels."""

import itertools
import numbers
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import keras
import numpy as np
import tensorflow as tf

from keras_textcls.classifier import feeding, fitting, label_forms, safeguards
from keras_textcls.classifier import steps as fit_steps
from keras_textcls.classifier.calibrating import recalibrate
from keras_textcls.classifier.loss_scaling import with_loss_scaling
from keras_textcls.classifier.optimizers import recipe_optimizer
from keras_textcls.classifier.pipeline import READ_ONCE, Pipeline, first_steps
from keras_textcls.classifier.strategies import in_scope, is_chief, noticing_lost_workers
from keras_textcls.classifier.tracing import traced_once
from keras_textcls.data import atomic_path, check_model_path
from keras_textcls.models import promise
from keras_textcls.models.architectures import ArchitectureLike
from keras_textcls.models.assembly import assemble, pop_function
from keras_textcls.models.blending import Parts
from keras_textcls.models.calibration import Calibration
from keras_textcls.models.copying import outside_strategy
from keras_textcls.models.embedding import embedder
from keras_textcls.models.lexicon import Vectors
from keras_textcls.models.recipe import Recipe, choose_recipe, warn_of_ignored
from keras_textcls.models.relabelling import relabel
from keras_textcls.models.scoring import BATCH_SIZE, Scorer, check_top, ranked
from keras_textcls.models.text_model import TextModel
from keras_textcls.serving.export import export_model
from keras_textcls.text.corpus import ClassWeight, Labels, chunked
from keras_textcls.text.inputs import is_batched
from keras_textcls.text.reader import Reader, pop_read_options

if TYPE_CHECKING:  # The reports load pandas, which predicting should not wait for.
    from keras_textcls.reports.explanation import Explanation
    from keras_textcls.reports.listing import Listing
    from keras_textcls.reports.phrases import Phrases


@keras.saving.register_keras_serializable(package="keras_textcls")
class TextClassifier(TextModel):
    """An encoder, a network, perhaps a linear n-gram branch, and the class names, as one model.

    Texts may be a list, an array, a Series, an Arrow column or a `tf.data` dataset of raw strings.
    Where labels are needed too, they come beside the texts, in a dataset of pairs, or from a table
    or files, in which the columns that the model was trained on are looked for first.

    Args:
        encoder: Turns raw strings into ids. `train` and `from_examples` make all these for you.
        network: A functional model from those ids to a score for each class.
        class_names: The labels, in the order of the scores.
        recipe: The settings that it is trained with.
        multi_label: Whether a text has any number of labels.
        linear: The linear branch, if there is one.
        metadata: Plain facts to save with the model.
        ending: Whether the network gives `"logits"`, a `"softmax"` or a `"sigmoid"`.
        seen: A sketch of the texts that it was trained on.
        merged: After `relabel` has merged classes, the class of each of the network's scores.

    Example:
        >>> texts, labels = ["good film", "bad film"] * 8, ["pos", "neg"] * 8
        >>> model = TextClassifier.from_examples(texts, labels)
        >>> history = model.fit(texts, labels, epochs=2, verbose=0)
        >>> model.classify(["Good!"])
        ['pos']
    """

    follows_recipe = False
    """Whether the optimiser and loss are the recipe's, not those of the user's own `compile`."""

    file_name = ""
    """Of the file that it was last saved to or loaded from. Reports name it."""

    loss_form = label_forms.ROWS

    @classmethod
    def from_examples(
        cls,
        texts: Any,
        labels: Any = None,
        *,
        architecture: ArchitectureLike = "dense_cnn",
        recipe: str | Recipe = "auto",
        vectors: Vectors = None,
        multi_label: bool = False,
        seed: int = 0,
        **settings: Any,
    ) -> Self:
        """A compiled, untrained model that suits these examples. Of the labels it reads the names.

        Args:
            texts: The vocabulary, the alphabet and the sizes come from them.
            labels: Strings, numbers or booleans; with `multi_label`, a list of those for each text.
            architecture: `"dense_cnn"`, `"wide"`, `"pretrained"`, or a function from an encoder
                and a class count to a functional model that reads `word_ids`, `char_ids` or both.
            recipe: `"auto"`, `"paper"` or a `Recipe`.
            vectors: A file of word vectors, `"glove"` or the like, `"word2vec"` or `"pretrained"`.
            multi_label: Whether a text has any number of labels.
            seed: For the weights, and for `fit`'s splits and order.
            **settings: Fields of `Recipe`, such as `window_size`, and the options of
                `read_examples`.

        Example:
            >>> TextClassifier.from_examples("sample", depth=2).num_classes
            5
        """
        reader = Reader(multi_label, pop_read_options(settings))
        function = pop_function(settings, architecture)
        chosen = choose_recipe(recipe, architecture, settings)
        warn_of_ignored(architecture, settings, vectors)
        corpus = reader.corpus(texts, labels)
        model = cls(**assemble(corpus, architecture, chosen, vectors, seed, function=function))
        model.compile_from_recipe()
        return model

    def fit(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        epochs: int | None = None,
        verbose: int | str = "auto",
        callbacks: Sequence[keras.callbacks.Callback] | None = None,
        validation_split: float = 0.0,
        validation_data: Any = None,
        shuffle: bool = True,
        class_weight: ClassWeight = None,
        sample_weight: Any = None,
        *,
        refit_linear: bool | None = None,
        allow_forgetting: bool = False,
        **kwargs: Any,
    ) -> keras.callbacks.History:
        """Keras's `fit`, on raw texts. It trains the linear branch first, and resets calibration.

        Training metrics are the network's own; validation metrics are the whole model's. A call
        that is refused changes nothing. If the weights become NaN, it stops at the last good ones.

        Args:
            x: Texts; or with no `y`, files, a table or a dataset of pairs. Each epoch runs a
                dataset's pipeline afresh, and keeps its batches and their order if it has any.
            y: A label for each text.
            verbose: As in Keras.
            callbacks: As in Keras.
            validation_data: `(texts, labels)`, files, a table or a dataset of pairs.
            shuffle: Whether each epoch has an order of its own.
            sample_weight: A weight for each text.
            batch_size: Over all replicas. The recipe's by default.
            epochs: By default the recipe's, with its early stopping if there is validation.
            validation_split: Seeded and stratified, with duplicate texts on one side.
            class_weight: `"balanced"`, a dict from labels, or a weight for each of `class_names`.
            refit_linear: Whether to train the linear branch afresh, or to leave it alone. By
                default it adjusts to these rows if it has learned from more than twice as many, or
                of other classes, and is otherwise trained afresh.
            allow_forgetting: Train even on rows that lack many of the classes that it has learned.

        Example:
            >>> list(model.fit("sample", epochs=1, verbose=0).history)
            ['accuracy', 'loss']
        """
        if not self.compiled:
            raise ValueError("Call compile() before fit(), or build the model with from_examples.")
        size = (self.recipe.batch_size or 32) if batch_size is None else batch_size
        count = (self.recipe.epochs or 1) if epochs is None else epochs
        steps, pipeline = kwargs.pop("steps_per_epoch", None), None
        if isinstance(x, tf.data.Dataset) and y is None:
            if sample_weight is None and not validation_split:
                pipeline = Pipeline(x, size, steps, count - kwargs.get("initial_epoch", 0))
                x = pipeline.next_pass()
            elif is_batched(x):
                warnings.warn(READ_ONCE, stacklevel=2)
        validation_data, validation_steps = first_steps(
            validation_data, kwargs.pop("validation_steps", None)
        )
        corpus = fitting.training_rows(self, x, y, sample_weight)
        corpus, held = fitting.with_validation(self, corpus, validation_split, validation_data)
        corpus = corpus.weighted(class_weight, self.class_names)
        lacks_classes = safeguards.absent_classes(self, corpus, allow_forgetting)
        batches = feeding.training_batches(self, corpus, size, self.facts.seed if shuffle else None)
        if pipeline:
            fitting.follow(pipeline, self, batches, class_weight)
            corpus = pipeline.distinct(corpus)
        may_stop = epochs is None and held is not None
        callbacks = fitting.all_callbacks(self, callbacks, batches, may_stop)
        with noticing_lost_workers(self.distribute_strategy), safeguards.undone_if_refused(self):
            fitting.begin(self, corpus, refit_linear, lacks_classes and not allow_forgetting)
            if held is not None:
                tested = feeding.test_dataset(self, held, kwargs.pop("validation_batch_size", None))
                kwargs["validation_data"] = tested[0]
                kwargs["validation_steps"] = validation_steps or tested[1]
            return super().fit(
                batches.dataset(self.distribute_strategy, endless=True),
                epochs=count,
                steps_per_epoch=steps or len(batches),
                callbacks=callbacks,
                verbose=verbose,
                shuffle=False,
                **kwargs,
            )

    def evaluate(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        verbose: int | str = "auto",
        sample_weight: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Keras's `evaluate`, on raw texts. For scores by class, see `keras_textcls.evaluate`.

        Args:
            x: Texts; or with no `y`, files, a table or a dataset of pairs.
            y: A label for each text.
            sample_weight: A weight for each text.
            batch_size: Texts in one step.
            verbose: As in Keras.

        Example:
            >>> loss, accuracy = model.evaluate("sample", verbose=0)
        """
        if "_use_cached_eval_dataset" not in kwargs:  # fit has prepared its own
            x, kwargs["steps"] = first_steps(x, kwargs.get("steps"))
            corpus = Reader.for_model(self).corpus(x, y, sample_weight, "test")
            corpus = promise.marked(self, corpus).in_scope()
            x, steps = feeding.test_dataset(self, corpus, batch_size)
            kwargs["steps"] = kwargs.get("steps") or steps
        return super().evaluate(x, verbose=verbose, **kwargs)

    def train_on_batch(
        self,
        x: Any,
        y: Any = None,
        sample_weight: Any = None,
        class_weight: ClassWeight = None,
        return_dict: bool = False,
    ) -> Any:
        """One step of the network on raw texts. Only `fit` trains the linear branch.

        Args:
            x: Texts; or with no `y`, files, a table or a dataset of pairs.
            y: A label for each text.
            sample_weight: A weight for each text.
            class_weight: As for `fit`.
            return_dict: Whether to give the loss and the metrics by name.

        Example:
            >>> loss, accuracy = model.train_on_batch(["Where is my parcel?"], ["shipping"])
        """
        corpus = promise.marked(self, Reader.for_model(self).corpus(x, y, sample_weight)).in_scope()
        batch = feeding.one_batch(self, corpus.weighted(class_weight, self.class_names))
        return super().train_on_batch(*batch, return_dict=return_dict)

    def test_on_batch(
        self, x: Any, y: Any = None, sample_weight: Any = None, return_dict: bool = False
    ) -> Any:
        """The loss and the metrics on some raw texts.

        Args:
            x: Texts; or with no `y`, files, a table or a dataset of pairs.
            y: A label for each text.
            sample_weight: A weight for each text.
            return_dict: Whether to give the loss and the metrics by name.

        Example:
            >>> loss, accuracy = model.test_on_batch(["Where is my parcel?"], ["shipping"])
        """
        return self.evaluate(x, y, verbose=0, sample_weight=sample_weight, return_dict=return_dict)

    def predict(
        self,
        x: Any,
        batch_size: int | None = None,
        verbose: int | str = 0,
        steps: int | None = None,
        callbacks: Sequence[keras.callbacks.Callback] | None = None,
    ) -> np.ndarray:
        """Probabilities, `(texts, classes)`, in the order of `class_names`.

        Args:
            x: Raw strings in a list, an array, a Series or a dataset; a table; or a file's `Path`.
            batch_size: Texts in one step.
            verbose: 1 or 2 shows a bar.
            steps: Stop after this many steps.
            callbacks: As in Keras.

        Example:
            >>> model.predict(["Where is my parcel?"]).shape
            (1, 5)
        """
        listeners = keras.callbacks.CallbackList(
            callbacks,
            add_progbar=verbose in (1, 2),
            model=self,
            verbose=verbose,
            epochs=1,
            steps=steps,
        )
        x, steps = first_steps(x, steps)
        batches = chunked(Reader.for_model(self).texts(x), batch_size or BATCH_SIZE)
        results = [np.zeros((0, self.num_classes), np.float32)]
        listeners.on_predict_begin()
        for number, batch in enumerate(itertools.islice(batches, steps)):
            listeners.on_predict_batch_begin(number)
            results.append(self.decision.probabilities(self.predict_logits(batch)).numpy())
            listeners.on_predict_batch_end(number, {"outputs": results[-1]})
        listeners.on_predict_end()
        return np.concatenate(results)

    def predict_logits(self, texts: Any) -> np.ndarray:
        """What `predict` gives before its softmax or sigmoid.

        Args:
            texts: As for `predict`.

        Example:
            >>> model.predict_logits(["Where is my parcel?"]).shape
            (1, 5)
        """
        return self.decision.call(*self.parts(Reader.for_model(self).texts(texts), True)).numpy()

    def predict_on_batch(self, x: Any) -> np.ndarray:
        """The same as `predict`.

        Args:
            x: As for `predict`.

        Example:
            >>> model.predict_on_batch(["Where is my parcel?"]).shape
            (1, 5)
        """
        return self.predict(x)

    def classify(self, texts: Any, fallback: Any = None) -> list[Any]:
        """Give each text's label, or `None` where the confidence is below `threshold`.

        A multi-label model gives a list of labels for each text.

        Args:
            texts: As for `predict`.
            fallback: A teacher, of any kind that `train` takes but `"auto"` or a file. It is asked
                only where this model abstains, and the label stays `None` if it names no class.
                If it fails halfway, you get the labels so far, and a warning says why.

        Example:
            >>> model.classify(["Where is my parcel?"])
            ['shipping']
        """
        if fallback is None:
            return self.labels_for(self.predict(texts))
        from keras_textcls.teachers.teacher import with_fallback

        texts = list(Reader.for_model(self).texts(texts))
        return with_fallback(self, texts, self.classify(texts), fallback)

    def labels_for(self, probabilities: np.ndarray) -> list[Any]:
        """What `classify` answers, from what `predict` gave.

        Args:
            probabilities: `(texts, classes)`.

        Example:
            >>> model.labels_for(model.predict(["Where is my parcel?"]))
            ['shipping']
        """
        if not len(probabilities):
            return []
        return self.targets.labels(self.decision.answers(probabilities), self.class_names)

    def top_k(self, texts: Any, k: int = 3) -> list[list[tuple[Any, float]]]:
        """Each text's likeliest classes with their probabilities, the best first.

        Args:
            texts: As for `predict`.
            k: How many classes; all of them, if there are fewer. The threshold plays no part.

        Example:
            >>> [label for label, _ in model.top_k(["Where is my parcel?"], k=1)[0]]
            ['shipping']
        """
        check_top(k, "k")
        return ranked(self.predict(texts), self.class_names, k)

    def embed(self, texts: Any) -> np.ndarray:
        """One vector for each text, `(texts, width)`: what the network's output layer reads.

        Args:
            texts: As for `predict`.

        Example:
            >>> model.embed(["Where is my parcel?", "Hello"]).shape
            (2, 128)
        """
        if "_embedder" not in vars(self):
            self.__dict__["_embedder"] = Scorer(embedder(self), self)
        return self._embedder(Reader.for_model(self).texts(texts))

    def suggest(self, texts: Any, top: int = 100, **options: Any) -> "Listing":
        """The texts most worth labelling next: the model is unsure of them, and they vary.

        Args:
            texts: A list of texts, or files or a table. Any amount is streamed.
            top: How many to give. Copies, and texts that were trained on or passed over, are left
                out.
            **options: `random=True` gives a uniform sample, drawn by `seed`, to measure accuracy
                on. `exclude` names texts or files to leave out. The rest are `read_examples`'s.

        Returns:
            A table with an empty `label` column. Its `save` writes a file to fill in and train on.

        Example:
            >>> len(model.suggest(["My parcel was charged twice", "Hello", "hello"], top=5))
            2
        """
        from keras_textcls.reports.suggesting import suggest

        check_top(top)
        return suggest(self, texts, top, **options)

    @property
    def early_exit(self) -> bool:
        """Whether the linear branch may answer alone where it is sure. You can switch it off."""
        return self.decision.can_exit and bool(self.decision.exit_on.numpy())

    @early_exit.setter
    def early_exit(self, value: bool) -> None:
        if self.decision.can_exit:
            self.decision.exit_on.assign(float(bool(value)))
            self.recipe = self.recipe.replace(early_exit=bool(value))
        elif value:
            raise ValueError(
                "This model cannot exit early. That takes one label a text and a linear branch, "
                "and a model that is trained with early_exit=True."
            )

    @property
    def threshold(self) -> float:
        """The confidence below which the model abstains. `calibrate` sets it; so can you."""
        return float(self.decision.threshold.numpy())

    @threshold.setter
    def threshold(self, value: float) -> None:
        if not isinstance(value, numbers.Real) or not 0 <= value <= 1:
            raise ValueError(
                f"The threshold is {value!r}, but a confidence lies between 0 and 1. At 0 the "
                "model never abstains."
            )
        self.facts.forget("promise")
        if self.multi_label:
            self.decision.class_thresholds.assign(np.full(self.num_classes, value))
        self.decision.threshold.assign(value)

    def calibrate(
        self,
        texts: Any,
        labels: Any = None,
        *,
        precision: float | promise.ByClass | None = None,
        recall: promise.ByClass | None = None,
        off_topic: Labels | None = None,
        **options: Any,
    ) -> Calibration:
        """Fit the confidence, the blend and the early exit on rows that `fit` did not see.

        It also sets the thresholds that these rows show to keep each promise. A promise that you
        leave out stays as you last gave it, and `{}` ends it. Rows that the model was trained on
        are left out. Of a folder with parts, the validation part is read, or else the test part.

        Args:
            texts: As for `evaluate`.
            labels: A label for each text.
            precision: The share of the given answers that should be right, on new texts too; or a
                dict with that share for some classes.
            recall: A dict with the share of each of some classes' texts that should be found.
            off_topic: A label, or several, that means "none of these"; by default those that the
                model remembers. An answer to such a row is wrong, so the promise holds for traffic
                with their share of them. With no `precision`, the threshold gets most rows right.
            **options: Those of `read_examples`.

        Example:
            >>> texts = ["Where is my parcel?", "I was charged twice"]
            >>> model.calibrate(texts, ["shipping", "billing"]).coverage
            1.0
        """
        promise.check_promises(precision, recall)
        options.pop("multi_label", None)  # The model knows.
        corpus = Reader.for_model(self, **options).corpus(texts, labels, role="validation")
        corpus = promise.marked(self, corpus, off_topic)
        return recalibrate(self, corpus, self.parts, precision, recall)

    def relabel(self, mapping: Mapping[Any, Any]) -> Self:
        """A new model in which some classes have other names. It takes no training.

        Classes that get one name are merged, and their probabilities add up. The threshold stays,
        but a precision that it was set for is no longer promised, so `calibrate` again.

        Args:
            mapping: From old names to new ones. The other classes stay as they are.

        Example:
            >>> model.relabel({"shipping": "delivery"}).classify(["Where is my parcel?"])
            ['delivery']
        """
        renamed = outside_strategy(lambda: relabel(self, mapping))
        outside_strategy(renamed.compile_from_recipe)
        return renamed

    def explain(self, text: str, label: Any = None, *, attention: bool = False) -> "Explanation":
        """Show which words decided, by how much each counts for a class.

        Args:
            text: One raw string.
            label: The class to explain. By default it is the model's answer.
            attention: Also draw the dense network's attention.

        Example:
            >>> model.explain("Where is my parcel?").top_words(1)[0].text
            'parcel'
        """
        from keras_textcls.reports.explaining import explain

        return explain(self, text, label, attention)

    def phrases(self, texts: Any, top: int = 10) -> "Phrases":
        """Each class's most telling n-grams in these texts, at each scale of the dense network.

        Args:
            texts: As for `predict`. They need no labels.
            top: Phrases for each class and scale.

        Example:
            >>> model.phrases(["Where is my parcel?"], top=1).table["scale"].tolist()
            [1, 3, 5]
        """
        from keras_textcls.reports.phrases import rank_phrases

        return rank_phrases(self, Reader.for_model(self).texts(texts), top)

    def parts(self, texts: Iterable[str], may_exit: bool = False) -> Parts:
        """The network's logits and the linear branch's margins, before they are blended.

        Classes that `relabel` merged still have a column each here.

        Args:
            texts: Python strings.
            may_exit: Spare the network the texts that exit early. Their logits are then zeros.

        Example:
            >>> logits, margins = model.parts(["Where is my parcel?"])
        """
        if "_scorer" not in vars(self):  # not a property, which Keras would run to save or load
            self.__dict__["_scorer"] = Scorer(self.both_scores, self)
        scores, width = self._scorer(texts, tf.constant(may_exit)), self.decision.columns
        return Parts(scores[:, :width], scores[:, width:] if self.linear is not None else None)

    def save(self, filepath: str | os.PathLike[str], overwrite: bool = True, **kwargs: Any) -> None:
        """Write one `.keras` file, which replaces an older one only when whole. Chief only.

        Args:
            filepath: A name that ends in `.keras`.
            overwrite: Whether a file that is there may be replaced.

        Example:
            >>> model.save("support.keras")
        """
        check_model_path(filepath)
        if not overwrite and Path(filepath).exists():
            raise FileExistsError(f"{filepath} exists, and overwrite is False.")
        self.check_finite()
        if is_chief(self.distribute_strategy):
            with atomic_path(filepath) as partial:
                super().save(partial, **kwargs)
        self.file_name = Path(filepath).name

    def export(
        self,
        filepath: str | os.PathLike[str],
        format: str = "tf_saved_model",
        verbose: bool | None = None,
        *,
        quantize: bool = False,
    ) -> None:
        """Write a checked export, from raw text to label names. Chief only.

        Args:
            filepath: A name that ends in `.onnx`, for one file that ONNX Runtime runs; or else a
                folder that does not exist yet, or is empty, for a SavedModel.
            format: `"tf_saved_model"`, or `"onnx"` for an ONNX file of any name.
            verbose: Print where it went.
            quantize: Store the large tables in 8 bits.

        Example:
            >>> model.export("serving/support/1")
            >>> model.export("support.onnx")
        """
        if is_chief(self.distribute_strategy):
            export_model(self, Path(filepath), quantize, format)
            if verbose:
                print(f"Exported to {filepath}")

    def compile(
        self,
        optimizer: Any = "rmsprop",
        loss: Any = None,
        loss_weights: Any = None,
        metrics: Any = None,
        weighted_metrics: Any = None,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        """Keras's `compile`. The recipe's schedule and label smoothing then no longer apply.

        Each loss and metric gets the labels in the form that it expects. On two classes, metrics
        such as `Precision` and `AUC` take the second of `class_names` as the positive one.

        Args:
            optimizer: As in Keras, and so are `loss`, `loss_weights`, `metrics` and
                `weighted_metrics`.

        Example:
            >>> model.compile("adam", "categorical_crossentropy", metrics=["accuracy"])
        """
        form = label_forms.loss_form(loss, self.targets, self.num_classes)
        with in_scope(self.distribute_strategy):
            both = [
                label_forms.adapted(each, self.targets, self.num_classes, form)
                for each in (metrics, weighted_metrics)
            ]
            if self.dtype_policy.name == "mixed_float16" and kwargs.get("auto_scale_loss", True):
                optimizer = with_loss_scaling(keras.optimizers.get(optimizer))
            kwargs = {"jit_compile": False} | kwargs  # lengths vary by batch
            super().compile(optimizer, loss, loss_weights, *both, *args, **kwargs)
        self.loss_form, self.follows_recipe = form, False

    def compile_from_recipe(self, metric: str = "accuracy", *more: Any) -> None:
        """Compile with the recipe's optimiser and loss, the accuracy under this name, and more."""
        with in_scope(self.distribute_strategy):
            optimizer, targets = recipe_optimizer(self.recipe), self.targets
            self.compile(optimizer, targets.loss(), metrics=[targets.accuracy(metric), *more])
        self.follows_recipe = True

    def get_compile_config(self) -> dict[str, Any] | None:
        if not self.compiled:
            return None
        state = {"follows_recipe": self.follows_recipe, "has_state": self.optimizer.built}
        return super().get_compile_config() | state

    def compile_from_config(self, config: dict[str, Any]) -> None:
        config = keras.saving.deserialize_keras_object(config)
        follows_recipe, has_state = config.pop("follows_recipe"), config.pop("has_state")
        self.compile(**config)
        self.follows_recipe = follows_recipe
        if has_state:
            self.optimizer.build(self.trainable_weights)

    def train_step(self, data: Any) -> dict[str, tf.Tensor]:
        return fit_steps.train_step(self, data)

    def test_step(self, data: Any) -> dict[str, tf.Tensor]:
        return fit_steps.test_step(self, data)

    def make_train_function(self, force: bool = False) -> None:
        if self.train_function is None or force:
            super().make_train_function(force)
            self.train_function: Any = traced_once(self, self.train_step, self.train_function)

    def make_test_function(self, force: bool = False) -> None:
        if self.test_function is None or force:
            super().make_test_function(force)
            self.test_function: Any = traced_once(self, self.test_step, self.test_function)

    def _maybe_symbolic_build(self, iterator: Any = None, data_batch: Any = None) -> None:
        """Replaces Keras's private hook, which averages a batch and so fails on several workers."""
        fit_steps.build_state(self)
