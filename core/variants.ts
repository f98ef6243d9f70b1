import { required } from './errors.ts';

const MAX_VARIANTS = 12;

/** The only way by which something that is being built may depend on its circumstances. */
export class Decisions<Circumstances> {
  private readonly made: { readonly ask: (circumstances: Circumstances) => unknown; readonly answer: unknown }[] = [];
  isReusable = true;

  constructor(private circumstances: Circumstances | undefined) {}

  /** Asks now, and again before each reuse, which needs the identical answer. */
  decide<Answer>(ask: (circumstances: Circumstances) => Answer): Answer {
    const answer = ask(required(this.circumstances, 'the circumstances of a decision'));
    this.made.push({ ask, answer });
    return answer;
  }

  /** Asks without recording, for an answer that nothing built may depend on. */
  example<Answer>(ask: (circumstances: Circumstances) => Answer): Answer {
    return ask(required(this.circumstances, 'the circumstances of an example'));
  }

  /** Gives free access, for something that then serves these circumstances alone. */
  peek(): Circumstances {
    this.isReusable = false;
    return required(this.circumstances, 'the circumstances of a decision');
  }

  close(): void {
    this.circumstances = undefined;
  }

  holdIn(circumstances: Circumstances): boolean {
    return this.made.every(({ ask, answer }) => ask(circumstances) === answer);
  }
}

/** The forms in which something has been built, each with the decisions that led to it. */
export class Variants<Circumstances, Built> {
  /** The newest comes first. */
  private readonly variants: { readonly decisions: Decisions<Circumstances>; readonly built: Built }[] = [];

  obtain(circumstances: Circumstances, build: (decisions: Decisions<Circumstances>) => Built): Built {
    const known = this.variants.find(({ decisions }) => decisions.holdIn(circumstances));
    if (known) return known.built;
    const decisions = new Decisions(circumstances);
    const built = build(decisions);
    decisions.close();
    if (decisions.isReusable && this.variants.unshift({ decisions, built }) > MAX_VARIANTS) this.variants.pop();
    return built;
  }
}
