/** What a prompt can rely on in a conversation template that the host fills in itself. */
export interface HostTemplate {
  /** The system message of a request that has none; null if the template drops system messages. */
  defaultSystem: string | null;
  hasToolRole: boolean;
  /** The text in front of each reply. */
  replyHeader: string;
  stopStrings: readonly string[];
  /** What the host puts at the start of a reply in which the model is not to think. */
  emptyThought?: string;
  /** The app has overridden it, so it serves even where the model has a Jinja template. */
  customised?: boolean;
}
