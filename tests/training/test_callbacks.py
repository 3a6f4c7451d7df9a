"""To a stock callback, `train` is one run."""

import keras
import pandas as pd
import pytest

import keras_textcls as ktc

pytestmark = pytest.mark.slow


def test_both_rounds_are_one_training(tiny, quick, tmp_path):
    events, rates = [], []
    stock = keras.callbacks

    class Spy(stock.Callback):
        def on_train_begin(self, logs=None):
            events.append(("begin", self.params["epochs"]))

        def on_train_batch_begin(self, batch, logs=None):
            rates.append(float(self.model.optimizer.learning_rate.numpy()))

        def on_epoch_end(self, epoch, logs=None):
            events.append((epoch, logs["val_loss"]))

        def on_train_end(self, logs=None):
            events.append(("end", None))

    callbacks = [
        stock.CSVLogger(tmp_path / "log.csv"),
        stock.ModelCheckpoint(
            tmp_path / "{epoch}-{val_loss:.0f}.weights.h5", save_weights_only=True
        ),
        stock.LearningRateScheduler(lambda epoch, _: 0.001 * (epoch + 1)),
        stock.TensorBoard(tmp_path / "board"),
        stock.BackupAndRestore(tmp_path / "backup"),
        Spy(),
    ]
    model = ktc.train(*tiny, epochs=4, callbacks=callbacks, **quick)
    assert [name for name, _ in events] == ["begin", 0, 1, 2, 3, 4, "end"]
    assert events[0] == ("begin", 5)
    assert events[5][1] == min(model.metadata["history"]["val_loss"])
    assert pd.read_csv(tmp_path / "log.csv")["epoch"].tolist() == [0, 1, 2, 3, 4]
    assert sorted(path.name[0] for path in tmp_path.glob("*.h5")) == list("12345")
    assert sorted(set(rates)) == pytest.approx([0.001, 0.002, 0.003, 0.004, 0.005])
    assert len(list(tmp_path.glob("board/train/*"))) == 1


def test_a_users_early_stopping_does_not_undo_the_last_round(tiny, quick):
    stopping = keras.callbacks.EarlyStopping(min_delta=10, restore_best_weights=True)
    history = keras.callbacks.History()
    model = ktc.train(*tiny, epochs=8, callbacks=[stopping, history], **quick)
    assert history.epoch == [0, 1, 2, 3]  # two of each round
    assert model.linear.trained_rows.numpy() == 32
