# Built from the repository's root: docker build --file infra/Dockerfile .
FROM python:3.11-slim AS build
WORKDIR /src
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY streams streams
COPY projections projections
COPY services services
RUN python -m venv /opt/rehear \
    && /opt/rehear/bin/pip install --no-cache-dir --constraint requirements.lock ".[kafka,server]"

FROM python:3.11-slim
RUN useradd --create-home --uid 10001 rehear && install -d -o rehear -m 700 /data /models
COPY --from=build /opt/rehear /opt/rehear
ENV PATH=/opt/rehear/bin:$PATH REHEAR_DATA=/data HF_HOME=/models
USER rehear
EXPOSE 8377
CMD ["rehear", "--help"]
