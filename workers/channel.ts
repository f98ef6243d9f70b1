import { type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
// This entry point leaves out msgpackr's optional native part.
import { Packr } from 'msgpackr/pack';

const codec = new Packr({ moreTypes: true, useRecords: false, mapsAsObjects: true, useBigIntExtension: true });

const BYTE_ORDER_MARK = Buffer.from('\ufeff');

/** What a `Worker` and a `MessagePort` have in common. */
interface Port {
  postMessage(value: unknown, transfer?: readonly ArrayBuffer[]): void;
  on(event: 'message', listener: (value: unknown) => void): unknown;
}

/** One end of a typed, ordered link between two threads. */
export class Channel<Sent, Received> {
  private readonly port: Port;
  private readonly onMessage: (message: Received) => void;

  constructor(port: Port, onMessage: (message: Received) => void) {
    this.port = port;
    this.onMessage = onMessage;
    port.on('message', (raw) => this.receive(raw));
  }

  /** Sends plain data. */
  send(message: Sent): void {
    const packed = codec.pack(message);
    // The decoder drops a byte order mark that starts a long string, so a message with one is cloned instead.
    // The encoder returns a view of its scratch buffer, and posting a view would copy all of that.
    this.post(packed.includes(BYTE_ORDER_MARK) ? message : new Uint8Array(packed));
  }

  /** Sends what must not be serialized: shared memory, a compiled module, or buffers to hand over. */
  sendWithBuffers(message: Sent, transfer?: readonly ArrayBuffer[]): void {
    this.post(message, transfer);
  }

  protected post(raw: unknown, transfer?: readonly ArrayBuffer[]): void {
    this.port.postMessage(raw, transfer);
  }

  protected receive(raw: unknown): void {
    this.onMessage((raw instanceof Uint8Array ? codec.unpack(raw) : raw) as Received);
  }
}

/**
 * A channel that a busy thread can poll. Each end counts the messages that it has sent in shared memory,
 * so looking for mail costs one load, and a thread that spins hears of it without being woken.
 */
export class Mailbox<Sent, Received> extends Channel<Sent, Received> {
  private readonly messagePort: MessagePort;
  private readonly sentCounts: Int32Array;
  private readonly side: 0 | 1;
  private receivedCount = 0;

  /** The two ends share `sentCounts`, and take opposite sides. */
  constructor(port: MessagePort, sentCounts: Int32Array, side: 0 | 1, onMessage: (message: Received) => void) {
    super(port, onMessage);
    this.messagePort = port;
    this.sentCounts = sentCounts;
    this.side = side;
  }

  get hasMail(): boolean {
    return ((Atomics.load(this.sentCounts, 1 - this.side) - this.receivedCount) | 0) > 0;
  }

  /** Handles the waiting messages now, ahead of the event loop. */
  drain(): void {
    while (this.hasMail) {
      const entry = receiveMessageOnPort(this.messagePort);
      if (!entry) return;
      this.receive(entry.message);
    }
  }

  close(): void {
    this.messagePort.close();
  }

  protected override post(raw: unknown, transfer?: readonly ArrayBuffer[]): void {
    super.post(raw, transfer);
    Atomics.add(this.sentCounts, this.side, 1);
  }

  protected override receive(raw: unknown): void {
    this.receivedCount = (this.receivedCount + 1) | 0;
    super.receive(raw);
  }
}
