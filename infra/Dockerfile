FROM python:3.11-slim AS build
RUN python -m venv /opt/kinetune
ENV PATH=/opt/kinetune/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY constraints.txt .
# PyTorch's own CPU wheel. Its needs come from PyPI, with Kinetune's.
RUN pip install --constraint constraints.txt --no-deps --index-url https://download.pytorch.org/whl/cpu torch
COPY . .
RUN pip install --constraint constraints.txt .

FROM python:3.11-slim
RUN useradd --create-home --uid 10001 kinetune
COPY --from=build /opt/kinetune /opt/kinetune
ENV PATH=/opt/kinetune/bin:$PATH PYTHONUNBUFFERED=1
USER kinetune
WORKDIR /home/kinetune
EXPOSE 8000
CMD ["kinetune", "serve", "--host", "0.0.0.0", "--port", "8000"]
