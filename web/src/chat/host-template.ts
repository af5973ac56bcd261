/** What a prompt can rely on in a conversation template that the host fills in itself. */
export interface HostTemplate {
  /** The system message of a request that has none; null if the template drops system messages. */
  defaultSystem: string | null;
  hasToolRole: boolean;
  /** The text in front of each reply. */
  replyHeader: string;
  stopStrings: readonly string[];
  /** Spells text so that the host's way of filling its template leaves it as it is. */
  literal(role: string, text: string): string;
}
