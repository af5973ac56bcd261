/** The parts of `@huggingface/transformers` that the engine uses. The app passes the library in. */

export interface Tensor {
  type: string;
  dims: number[];
  data: Float32Array;
  location: string;
  /** ONNX Runtime's own tensor. */
  ort_tensor: {
    gpuBuffer: GPUBuffer;
    constructor: { fromGpuBuffer(buffer: GPUBuffer, options: object): object };
  };
  to(type: "float32"): Tensor;
  dispose(): void;
}

export interface Library {
  Tensor: new (...description: unknown[]) => Tensor;
  DynamicCache: new (entries: Record<string, Tensor>) => object;
  Processor: { new (): object; from_pretrained(modelId: string): Promise<Processor> };
  env: { backends: { onnx: { webgpu?: { device?: GPUDevice | Promise<GPUDevice> } } } };
}

export interface Session {
  inputNames: string[];
  inputMetadata: { name: string; shape?: (number | string)[] }[];
  config?: { device?: string; dtype?: string };
}

interface Rope {
  long_factor?: number[];
  original_max_position_embeddings?: number;
}

export interface ModelConfig {
  _name_or_path?: string;
  model_type?: string;
  /** Set by `webconstrain export`. */
  webconstrain_export?: boolean;
  is_encoder_decoder?: boolean;
  vocab_size?: number;
  max_position_embeddings?: number;
  n_positions?: number;
  original_max_position_embeddings?: number;
  rope_scaling?: Rope | null;
  rope_parameters?: Rope | null;
  eos_token_id?: number | number[] | null;
  text_config?: ModelConfig;
  thinker_config?: ModelConfig;
  language_config?: ModelConfig;
  phi_config?: ModelConfig;
}

export interface GenerationConfig {
  eos_token_id?: number | number[] | null;
  max_new_tokens?: number | null;
  do_sample?: boolean;
  temperature?: number;
  top_k?: number;
  top_p?: number;
  repetition_penalty?: number;
}

export interface Model {
  config: ModelConfig;
  generation_config?: GenerationConfig | null;
  can_generate: boolean;
  sessions: Partial<Record<string, Session>>;
  forward(inputs: object): Promise<Record<string, Tensor>>;
}

export interface Processor {
  tokenizer?: Tokenizer;
  /** The text of chat_template.jinja, for the models whose processor reads it. */
  chat_template?: string | null;
}

export interface Tokenizer {
  chat_template: string | Record<string, string> | null;
  /** tokenizer_config.json, parsed. */
  config: Record<string, unknown>;
  /** tokenizer.json, parsed. These two are private, and only a model without a bundle needs the first. */
  _tokenizerJSON?: object;
  _tokenizer?: { id_to_token(id: number): string | undefined };
  get_vocab(): Map<string, number>;
  encode(text: string, options: object): number[];
  decode(ids: number[], options: object): string;
}
