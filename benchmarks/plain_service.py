"""What a user would write instead of Kinetune: the paper's MLP behind a plain route, and a route that only inserts."""

import os

import numpy as np
import torch
from fastapi import FastAPI, Request
from pydantic import BaseModel
from scipy.fft import dct
from sqlalchemy import create_engine, text
from starlette.concurrency import run_in_threadpool
from torch import nn

app = FastAPI()
network = nn.Sequential(nn.Linear(900, 1200), nn.ReLU(), nn.BatchNorm1d(1200), nn.Linear(1200, 7)).eval()
engine = create_engine(os.environ["KINETUNE_DATABASE_URL"].replace("postgresql", "postgresql+psycopg"), pool_size=20)
with engine.begin() as connection:
    connection.execute(text("CREATE TABLE plain_uploads (key bigserial PRIMARY KEY, body bytea)"))


class Window(BaseModel):
    samples: list[list[float]]


@app.post("/predict")
def predict(window: Window):
    seconds = np.array(window.samples, np.float32).reshape(5, 100, 3)
    features = np.abs(dct(seconds, axis=1, norm="ortho")[:, :60]).reshape(1, -1)
    with torch.no_grad():
        return {"probabilities": network(torch.from_numpy(features)).softmax(1)[0].tolist()}


def insert(body):
    with engine.begin() as connection:
        connection.execute(text("INSERT INTO plain_uploads (body) VALUES (:body)"), {"body": body})


@app.post("/insert")
async def upload(request: Request):
    await run_in_threadpool(insert, await request.body())
    return {}
