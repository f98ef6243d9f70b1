import { setImmediate } from 'node:timers/promises';
import { MODULUS, nextState } from '../random.ts';
import * as words from '../words.ts';
import { viewOf, writeAscii } from './bytes.ts';

/** Every comment, at every scale, is a slice of one text of this length. */
export const POOL_BYTES = 300 * 1024 * 1024;
const SEED = 933_588_178;
const BYTES_PER_TURN = 4 * 1024 * 1024;
const LONGEST_SENTENCE = 256;

/** A word and what follows it are padded to this, so that writing one takes no loop. */
const SLOT_BYTES = 24;

/** A weighted list, one slot for each unit of weight. */
class Words {
  readonly slots: Float64Array;
  readonly lengths: Uint8Array;

  constructor(choices: readonly string[], suffix = ' ') {
    const bytes = new Uint8Array(choices.length * SLOT_BYTES);
    this.lengths = Uint8Array.from(choices, (word, index) =>
      writeAscii(bytes.subarray(index * SLOT_BYTES), 0, word + suffix),
    );
    this.slots = new Float64Array(bytes.buffer);
  }
}

class SentenceWriter {
  length = 0;
  private state = SEED;
  private readonly text: DataView;
  private readonly nounPhrases: readonly Words[][];
  private readonly verbPhrases: readonly Words[][];
  private readonly prepositions = new Words(words.PREPOSITIONS, ' the ');
  private readonly terminators = new Words(words.TERMINATORS);
  private readonly sentences = words.SENTENCES.map((form) => form.split(' '));

  constructor(text: DataView) {
    this.text = text;
    const kinds: Record<string, Words> = {
      N: new Words(words.NOUNS),
      V: new Words(words.VERBS),
      J: new Words(words.ADJECTIVES),
      'J,': new Words(words.ADJECTIVES, ', '),
      D: new Words(words.ADVERBS),
      X: new Words(words.AUXILIARIES),
    };
    const wordsOf = (form: string): Words[] => form.split(' ').map((letter) => kinds[letter]);
    this.nounPhrases = words.NOUN_PHRASES.map(wordsOf);
    this.verbPhrases = words.VERB_PHRASES.map(wordsOf);
  }

  sentence(): void {
    for (const part of this.sentences[this.choose(this.sentences.length)]) {
      if (part === 'T') {
        this.length--;
        this.word(this.terminators);
      } else {
        if (part === 'P') this.word(this.prepositions);
        const phrases = part === 'V' ? this.verbPhrases : this.nounPhrases;
        for (const kind of phrases[this.choose(phrases.length)]) this.word(kind);
      }
    }
  }

  private word({ slots, lengths }: Words): void {
    const index = this.choose(lengths.length);
    this.text.setFloat64(this.length, slots[3 * index], true);
    this.text.setFloat64(this.length + 8, slots[3 * index + 1], true);
    this.text.setFloat64(this.length + 16, slots[3 * index + 2], true);
    this.length += lengths[index];
  }

  private choose(count: number): number {
    this.state = nextState(this.state);
    return ((this.state / MODULUS) * count) | 0;
  }
}

/** Writes the pool, in turns short enough to leave the event loop responsive. It has slack after its end. */
export async function writeTextPool(): Promise<DataView> {
  const text = viewOf(new Uint8Array(POOL_BYTES + LONGEST_SENTENCE));
  const writer = new SentenceWriter(text);
  for (let goal = BYTES_PER_TURN; goal <= POOL_BYTES; goal += BYTES_PER_TURN) {
    while (writer.length < goal) writer.sentence();
    await setImmediate();
  }
  return text;
}
