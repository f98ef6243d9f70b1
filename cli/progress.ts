import type { SingleBar } from 'cli-progress';
import { printable } from './terminal.ts';

/** Work that ends sooner than this shows no bar. */
const PATIENCE_MS = 300;
const STEPS = 1000;

/** A progress bar on standard error. It appears only on a terminal, and leaves no trace. */
export class Progress {
  private readonly timer?: NodeJS.Timeout;
  private bar?: SingleBar;
  private label: string;
  private fraction = 0;
  private stopped = false;

  constructor(label: string) {
    this.label = label;
    if (process.stderr.isTTY && process.env.TERM !== 'dumb') this.timer = setTimeout(() => this.show(), PATIENCE_MS);
  }

  update(label: string, fraction: number): void {
    this.label = label;
    this.fraction = fraction;
    this.bar?.update(STEPS * fraction, { label: printable(label) });
  }

  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
    this.bar?.stop();
    this.bar = undefined;
  }

  private async show(): Promise<void> {
    const { SingleBar, Presets } = await import('cli-progress');
    if (this.stopped) return;
    const options = { format: '{bar} {percentage}% {label}', barsize: 24, clearOnComplete: true, linewrap: true };
    this.bar = new SingleBar(options, Presets.shades_classic);
    this.bar.start(STEPS, STEPS * this.fraction, { label: printable(this.label) });
  }
}

export async function withProgress<T>(label: string, work: (progress: Progress) => Promise<T>): Promise<T> {
  const progress = new Progress(label);
  try {
    return await work(progress);
  } finally {
    progress.stop();
  }
}
