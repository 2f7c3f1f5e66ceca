"""The parts of a server's replies that are read, under the API's own names."""

from pydantic import BaseModel, Field


class _Listed(BaseModel):
    id: str


class ModelList(BaseModel):
    data: list[_Listed]


class _Details(BaseModel):
    reasoning_tokens: int | None = None


class Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    completion_tokens_details: _Details | None = None


class Reply(BaseModel):
    model: str | None = None
    usage: Usage | None = None


class _TextLogprobs(BaseModel):
    tokens: list[str] | None = None
    token_logprobs: list[float | None] | None = None


class _TextChoice(BaseModel):
    logprobs: _TextLogprobs | None = None


class Completion(Reply):
    choices: list[_TextChoice] = Field(min_length=1)


class _Candidate(BaseModel):
    token: str
    logprob: float | None  # llama.cpp writes minus infinity as null


class _ReplyToken(BaseModel):
    token: str
    top_logprobs: list[_Candidate] | None = None


class _ChatLogprobs(BaseModel):
    content: list[_ReplyToken] | None = None


class _Message(BaseModel):
    content: str | None = None
    reasoning: str | None = None  # vLLM's name
    reasoning_content: str | None = None  # llama.cpp's


class _ChatChoice(BaseModel):
    message: _Message
    logprobs: _ChatLogprobs | None = None
    finish_reason: str | None = None


class ChatCompletion(Reply):
    choices: list[_ChatChoice] = Field(min_length=1)
