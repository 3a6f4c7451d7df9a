"""Keras layers over integer ids and features. They use `keras.ops` and run on any backend."""

from keras_textcls.layers.bi_lstm import BiLSTM
from keras_textcls.layers.char_conv_max import CharConvMax
from keras_textcls.layers.char_one_hot import CharOneHot
from keras_textcls.layers.dense_conv_block import DenseConvBlock
from keras_textcls.layers.multi_scale_attention import MultiScaleAttention
from keras_textcls.layers.scale_pooling import ScalePooling
from keras_textcls.layers.text_pooling import TextPooling
from keras_textcls.layers.word_conv_max import WordConvMax
from keras_textcls.layers.word_embedding import WordEmbedding

__all__ = [
    "BiLSTM",
    "CharConvMax",
    "CharOneHot",
    "DenseConvBlock",
    "MultiScaleAttention",
    "ScalePooling",
    "TextPooling",
    "WordConvMax",
    "WordEmbedding",
]
