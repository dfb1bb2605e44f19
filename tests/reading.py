"""What the reading stage makes of a corpus."""

from gensim_glove._runtime.resources import Resources
from gensim_glove.corpus import documents, read_corpus
from gensim_glove.counting import index
from gensim_glove.settings import Settings


def text_of(corpus=None, corpus_file=None, **settings):
    return read_corpus(corpus, corpus_file, Settings(**settings), Resources().configure(2, 10**9, None))


def chunks_of(*corpus, **settings):
    return list(text_of(*corpus, **settings).chunks())


def documents_of(*corpus, **settings):
    found = [[]]
    for chunk in chunks_of(*corpus, **settings):
        words = chunk.words.tolist()
        for number in chunk.ids.tolist():
            if number < 0:
                found.append([])
            else:
                found[-1].append(words[number])
    assert not found.pop()
    return found


def cut_small(patch, tokens):
    """Make chunks, segments and threads' shares end in the middle of documents."""
    configure = Resources.configure

    def configure_small(self, *arguments, **keywords):
        configure(self, *arguments, **keywords).segment_tokens = 2 * tokens
        self.threads = 3
        return self

    patch.setattr(documents, "CHUNK_TOKENS", tokens)
    patch.setattr(index, "_LEAST_SHARE", 1)
    patch.setattr(Resources, "for_tokens", lambda self, tokens: self)
    patch.setattr(index, "PASSAGE", 15)
    patch.setattr(Resources, "configure", configure_small)
