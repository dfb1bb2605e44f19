"""What the reading stage makes of a corpus."""

from gensim_glove._runtime.resources import Resources
from gensim_glove.corpus import read_corpus
from gensim_glove.settings import Settings


def text_of(corpus=None, corpus_file=None, **settings):
    return read_corpus(corpus, corpus_file, Settings(**settings), Resources().configure(2, 10**9, None))


def chunks_of(*corpus, **settings):
    return list(text_of(*corpus, **settings).chunks())


def documents_of(*corpus, **settings):
    documents = [[]]
    for chunk in chunks_of(*corpus, **settings):
        words = chunk.words.tolist()
        for number in chunk.ids.tolist():
            if number < 0:
                documents.append([])
            else:
                documents[-1].append(words[number])
    assert not documents.pop()
    return documents
